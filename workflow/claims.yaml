# The paper's claims, and the rule that judges each. docs/workflow.md explains the keys.
# Change a rule only because it misreads the paper, never because of its verdict.
#
# Each claim has one reading in the tally: the one nearest to the paper's own experiment. There,
# "suppression" is suppress-hybrid, our reconstruction of the method that the paper compares with.
#
# The smallest effects of interest:
#   0.005  of QoS or utility: half a percent of the weight of all public matches
#   0.01   of an attack's precision or recall, and 0.05 of its AUC
#   0.3    matches in one seed's sample, which is about one in a thousand invoices
#   0.05   of a ratio of times

1:
  section: 5.3
  says: A smaller epsilon lowers the attack's precision and recall
  study: attack
  checks:
    - case: raw
      measure: [precision, recall]
      of: &small-epsilon {mechanism: &reordering [reorder-ilp, reorder-graph], epsilon: 50}
      minus: {epsilon: 1000}
      below: 0
      smallest_effect: 0.01
    # Epsilon also decides which matches get hidden, and so which windows there are to find.
    - case: against the untouched stream
      measure: [precision, recall]
      of: *small-epsilon
      minus: {epsilon: 1000}
      against_control: true
      below: 0
      smallest_effect: 0.01
      tally: false

2:
  section: 5.3
  says: &says-2 The graph method is harder to attack than the ILP
  study: attack
  checks: &checks-2
    - measure: [precision, recall]
      of: {mechanism: reorder-graph}
      minus: {mechanism: reorder-ilp}
      below: 0
      smallest_effect: 0.01

# Section 5.4 compares where nothing private is revealed. An epsilon of 800 lines allows every
# order of an invoice. At 20 lines, some matches cannot be hidden, and the gate withholds an event.
3:
  section: 5.4
  says: Reordering beats suppression in all three scenarios
  study: scenarios
  checks:
    - case: suppress-hybrid
      measure: qos
      of: &every-order {mechanism: *reordering, scenario: [best, average, worst], epsilon: 800}
      minus: {mechanism: suppress-hybrid}
      above: 0
      smallest_effect: 0.005
    - case: suppress-window
      measure: qos
      of: *every-order
      minus: {mechanism: suppress-window}
      above: 0
      smallest_effect: 0.005
      tally: false
    - case: suppress-type
      measure: qos
      of: *every-order
      minus: {mechanism: suppress-type}
      above: 0
      smallest_effect: 0.005
      tally: false
    - case: 20 lines, suppress-hybrid
      measure: qos
      of: &20-lines {mechanism: *reordering, scenario: [best, average, worst], epsilon: 20}
      minus: {mechanism: suppress-hybrid}
      above: 0
      smallest_effect: 0.005
      tally: false
    - case: 20 lines, suppress-window
      measure: qos
      of: *20-lines
      minus: {mechanism: suppress-window}
      above: 0
      smallest_effect: 0.005
      tally: false

4:
  section: 5.4
  says: &says-4 The graph method keeps slightly more utility than the ILP
  study: public-patterns
  checks: &checks-4
    - measure: qos
      of: {mechanism: reorder-graph, epsilon: 800}
      minus: {mechanism: reorder-ilp}
      above: 0
      below: 0.05  # "slightly"
      smallest_effect: 0.005
    - case: 20 lines
      measure: qos
      of: {mechanism: reorder-graph, epsilon: 20}
      minus: {mechanism: reorder-ilp}
      above: 0
      below: 0.05
      smallest_effect: 0.005
      tally: false

5:
  section: 5.4
  says: More public patterns bring more false positives and negatives
  study: public-patterns
  checks:
    - case: counted
      measure: [false_positives, false_negatives]
      of: &many-patterns {mechanism: *reordering, public: 90, epsilon: 800}
      minus: {public: 10}
      above: 0
      smallest_effect: 0.3
    - case: 20 lines, counted
      measure: [false_positives, false_negatives]
      of: {mechanism: *reordering, public: 90, epsilon: 20}
      minus: {public: 10}
      above: 0
      smallest_effect: 0.3
      tally: false
    # The counts grow with the matches at stake. This case asks whether their share grows too.
    - case: as qos
      measure: qos
      of: *many-patterns
      minus: {public: 10}
      below: 0
      smallest_effect: 0.005
      tally: false

6:
  section: 5.4
  says: At a very small epsilon, reordering falls below suppression
  study: epsilon
  checks:
    # The paper has no gate: a match that cannot be hidden is revealed, and costs utility.
    - case: gate off, suppress-hybrid
      measure: utility
      of: &gate-off {mechanism: *reordering, epsilon: 0.5, unresolved: reveal}
      minus: {mechanism: suppress-hybrid}
      below: 0
      smallest_effect: 0.005
    - case: gate off, suppress-window
      measure: utility
      of: *gate-off
      minus: {mechanism: suppress-window}
      below: 0
      smallest_effect: 0.005
      tally: false
    - case: gate off, suppress-type
      measure: utility
      of: *gate-off
      minus: {mechanism: suppress-type}
      below: 0
      smallest_effect: 0.005
      tally: false
    - case: gate on, suppress-hybrid
      measure: qos
      of: &gate-on {mechanism: *reordering, epsilon: 0.5, unresolved: drop}
      minus: {mechanism: suppress-hybrid}
      below: 0
      smallest_effect: 0.005
      tally: false
    - case: gate on, suppress-window
      measure: qos
      of: *gate-on
      minus: {mechanism: suppress-window}
      below: 0
      smallest_effect: 0.005
      tally: false
    - case: gate on, suppress-type
      measure: qos
      of: *gate-on
      minus: {mechanism: suppress-type}
      below: 0
      smallest_effect: 0.005
      tally: false

7:
  section: 5.4
  says: Higher criticality exposes less and costs QoS
  study: criticality
  checks:
    # Neither end of the axis is used: at 0 the definition decides, and at 1 the gate.
    - measure: exposed
      of: &critical {mechanism: *reordering, criticality: 0.9}
      minus: {criticality: 0.1}
      below: 0
      smallest_effect: 0.3
    - measure: qos
      of: *critical
      minus: {criticality: 0.1}
      below: 0
      smallest_effect: 0.005

8:
  section: 5.5
  says: Utility rises with delay, then levels off
  study: delay
  checks:
    - measure: qos
      of: {mechanism: *reordering, delay: 100%}
      minus: {delay: 0%}
      above: 0
      smallest_effect: 0.005
    # With no bound, the claim is that the effect is smaller than the smallest of interest.
    - measure: qos
      of: {mechanism: *reordering, delay: 200%}
      minus: {delay: 100%}
      smallest_effect: 0.005

9:
  section: 5.6
  says: Suppression takes 40-50% of the graph method's time, and the graph method less than the ILP
  study: timing
  checks:
    - case: suppress-hybrid
      measure: ms_per_window
      of: {mechanism: suppress-hybrid}
      over: {mechanism: reorder-graph}
      above: 0.4
      below: 0.5
      smallest_effect: 0.05
    - case: graph against ILP
      measure: ms_per_window
      of: {mechanism: reorder-graph}
      over: {mechanism: reorder-ilp}
      below: 1
      smallest_effect: 0.05
    - case: suppress-window
      measure: ms_per_window
      of: {mechanism: suppress-window}
      over: {mechanism: reorder-graph}
      above: 0.4
      below: 0.5
      smallest_effect: 0.05
      tally: false
    - case: suppress-type
      measure: ms_per_window
      of: {mechanism: suppress-type}
      over: {mechanism: reorder-graph}
      above: 0.4
      below: 0.5
      smallest_effect: 0.05
      tally: false

10:
  section: 5.6
  says: Epsilon changes the ILP's time by 15% at most, and the graph method's hardly at all
  study: timing
  checks:
    # We skip pairs that are too far apart for epsilon, so a small epsilon leaves less to do.
    # The paper has no such filter.
    - case: without our filter
      measure: ms_per_window
      of: {mechanism: reorder-ilp-unfiltered, epsilon: &smaller [2, 10, 50]}
      over: {epsilon: 200}
      above: 0.85
      below: 1.15
      smallest_effect: 0.05
    - case: without our filter
      measure: ms_per_window
      of: {mechanism: reorder-graph-unfiltered, epsilon: *smaller}
      over: {epsilon: 200}
      smallest_effect: 0.05
    - case: with our filter
      measure: ms_per_window
      of: {mechanism: reorder-ilp, epsilon: *smaller}
      over: {epsilon: 200}
      above: 0.85
      below: 1.15
      smallest_effect: 0.05
      tally: false
    - case: with our filter
      measure: ms_per_window
      of: {mechanism: reorder-graph, epsilon: *smaller}
      over: {epsilon: 200}
      smallest_effect: 0.05
      tally: false

11:
  section: 5.3
  says: Private patterns never occur in the reordered stream
  study: epsilon
  checks:
    # The gate is off, and epsilon allows every order. One match would refute the claim.
    - measure: exposed
      of: {mechanism: *reordering, epsilon: 800, unresolved: reveal}
      never: true

12:
  section: 5.3
  says: "Our extension: the release also resists an attacker who knows the method"
  study: informed
  checks:
    # The paper never claimed to resist this attacker. It should learn no more from the release
    # than the context baseline does from the other events alone.
    - case: reordering
      measure: over_floor
      of: {mechanism: *reordering}
      level: true
      below: 0
      smallest_effect: 0.05
      tally: false
    - case: suppress-hybrid
      measure: over_floor
      of: {mechanism: suppress-hybrid}
      level: true
      below: 0
      smallest_effect: 0.05
      tally: false
    - case: suppress-window
      measure: over_floor
      of: {mechanism: suppress-window}
      level: true
      below: 0
      smallest_effect: 0.05
      tally: false

2-glpk: {section: 5.3, says: *says-2, study: attack-glpk, checks: *checks-2}
4-glpk: {section: 5.4, says: *says-4, study: public-patterns-glpk, checks: *checks-4}
