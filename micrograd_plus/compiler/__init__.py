"""From a function on Values to straight-line Python on floats. It knows no derivative rule: `autodiff` has those.

trace.py         runs a function on tracers, and keeps the graph that it makes
ir.py            that graph as terms, simplified
codegen.py       those terms as Python
row_kernel.py    a loop over rows around that Python, for `fit` and `predict`
model_tracer.py  guards and traces a model for those kernels
epoch_kernel.py  whole epochs, with the optimizer's steps written in
jit/             the same for any function of the user's

May import: the engine, autodiff, nn.
"""
