# For the target `optimality`, which sets each WITHIN. The patterns are ours, and no medical advice.
# The public ones share both private types, so that no event is free to drop.
columns: {names: [date, time, code, value]}
types:
  high glucose: {code: [48, 57, 58, 59, 60, 61, 62, 63, 64], value: [">180", 0Hi]}
  glucose: [48, 57, 58, 59, 60, 61, 62, 63, 64]
  insulin: [33, 34, 35]
epsilon: 30min
public:
  routine: SEQ(glucose, insulin)
  dose works: SEQ(insulin, glucose)
  dose too low: {pattern: "SEQ(insulin, high glucose)", weight: 2}
  recovery: SEQ(high glucose, glucose)
private:
  correction: SEQ(high glucose, insulin)
