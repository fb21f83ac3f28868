# For the target `optimality`, which sets each WITHIN. The patterns are ours.
# Lab results are frequent and often tied, which makes them the hard case.
types:
  admission: [Admission NC, Admission IC]
epsilon: 1h
public:
  triage: SEQ(ER Registration, ER Triage)
  labs: SEQ(Leucocytes, CRP)
  acid first: {pattern: "SEQ(LacticAcid, Leucocytes)", weight: 2}
  tested before admission: SEQ(CRP, admission)
  infusions: SEQ(IV Liquid, IV Antibiotics)
private:
  admitted: SEQ(IV Antibiotics, admission)
  acid after CRP: SEQ(CRP, LacticAcid)
  repeated count: SEQ(Leucocytes, CRP, Leucocytes)
causal:
  - [ER Registration, admission]
