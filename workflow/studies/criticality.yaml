# Section 5.4: private matches at a price. Each invoice is one window. The gate acts at 1 alone.
share_work: true
confirmatory: true
datasets: [online-retail]
mechanisms: [reorder-ilp, reorder-graph, suppress-window]
# Epsilon allows every order, so that only its price decides whether a match stays.
settings: {private: 10, public: 90, epsilon: 800}
grid:
  criticality: [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]
figures:
  fig11a:
    title: "Figure 11a: exposed matches (ε = 800 lines)"
    caption: >-
      Below 1, criticality is a price, and a match stays if hiding it costs more or cannot be done.
      At 1 it is a hard rule, and the gate withholds the last event of any private match that a
      mechanism leaves. Epsilon is 800 lines, which allows every order.
    x: criticality
    y: [exposed]
    mechanisms: [reorder-ilp, reorder-graph, suppress-window]
    show: [values]
    paired: true
    width: one-column
  fig11b:
    title: "Figure 11b: errors by criticality (ε = 800 lines)"
    caption: >-
      The public matches that the runs of Figure 11a make up (false positives, dotted) and lose
      (false negatives). At 1, the losses include those of the events that are withheld to stop a
      private match.
    x: criticality
    y: [false_negatives, false_positives]
    mechanisms: [reorder-ilp, reorder-graph, suppress-window]
    show: [values]
    paired: true
    width: one-column
