"""The chain rule

A gradient says how fast the result changes when you nudge one
number. This neuron works out tanh(w * x + b) in three small
steps, and each step has a slope. Multiply the slopes on the
way from w to the result, and you have the gradient of w. That
is the chain rule.

Try it: move w until its gradient is as large as it gets. What
is z there? Then set x to 0. Why does w no longer matter?
"""

from micrograd_plus import Value, draw, explain, math, play

w = -0.5  # @param {type: "slider", min: -2, max: 2, step: 0.05}
x = 2.0  # @param {type: "slider", min: -2, max: 2, step: 0.1}
b = 1.5  # @param {type: "slider", min: -2, max: 2, step: 0.1}

# A Value is a number that remembers how it was made.
w, x, b = Value(w), Value(x), Value(b)
wx = w * x
z = wx + b
out = z.tanh()
out.backward()  # works out every gradient
draw(out)

# To check it, nudge w and see how far the result moves.
nudge = 0.000001
nudged = math.tanh((w.data + nudge) * x.data + b.data)
slope = (nudged - out.data) / nudge
print(f"The gradient of w, by the chain rule: {w.grad:z.4f}")
print(f"The gradient of w, by nudging it:     {slope:z.4f}")

explain(out, w)
play(out)  # both passes, one step at a time
