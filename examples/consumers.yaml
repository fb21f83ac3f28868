# policy.yaml for two services. Each gets its own part of one joint release.
types:
  glucose high: {event: glucose, mg_dl: ">180"}
  glucose low: {event: glucose, mg_dl: "<70"}
epsilon: 30min
tick: 1min
public:
  recovery: {pattern: "SEQ(sport, glucose low, sugar) WITHIN 3h", weight: 3}
  routine: SEQ(meal, insulin) WITHIN 1h
private:
  binge: SEQ(sugar, glucose high, insulin) WITHIN 2h
causal:
  - [glucose high, insulin]
consumers:
  clinic:
    public: [recovery]
    pseudonyms: true
  coach:
    public: [routine]
