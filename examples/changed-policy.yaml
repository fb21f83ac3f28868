# policy.yaml after a change of mind, for a hand-over: the routine is private, and a binge is not.
types:
  glucose high: {event: glucose, mg_dl: ">180"}
  glucose low: {event: glucose, mg_dl: "<70"}
epsilon: 30min
tick: 1min
public:
  recovery: {pattern: "SEQ(sport, glucose low, sugar) WITHIN 3h", weight: 3}
private:
  routine: SEQ(meal, insulin) WITHIN 1h
causal:
  - [glucose high, insulin]
