"""The bias is a threshold

"The sum is above the threshold" says the same as "the sum
minus the threshold is above 0". Minus the threshold is called
the bias. It is one more weight, whose input is always 1, so
it can be learned like the others. Changing it slides the line
without turning it.

The first task is to fire on all four rows, even (0, 0).

Try it: untick learn_threshold. Training now gives up before
it starts, as no weights can get (0, 0) right. Why not? Which
thresholds would let it learn again?
"""

from micrograd_plus import Perceptron, watch

threshold = 0.8  # @param {type: "slider", min: -1, max: 2, step: 0.1}
learn_threshold = True  # @param {type: "boolean"}
fire_on = "all"  # @param ["all", "both", "either", "not both"]

X = [[1, 1], [1, 0], [0, 1], [0, 0]]
targets = {
    "all": [1, 1, 1, 1],
    "both": [1, 0, 0, 0],
    "either": [1, 1, 1, 0],
    "not both": [0, 1, 1, 1],
}

unit = Perceptron(
    2,
    weights=[0.3, 0.1],
    threshold=threshold,
    learn_threshold=learn_threshold,
)
recording = watch(unit, X, targets[fire_on], lr=0.05)
print(
    f"The threshold ends at {unit.threshold:.2f},",
    f"so the bias is {unit.b:.2f}.",
)
recording
print(recording.history.reason)
