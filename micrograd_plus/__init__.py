"""A pure-Python scalar autograd engine for learning backpropagation.

>>> x = Value(3.0)
>>> (x * x).backward()
>>> x.grad
6.0
"""


class _EveryModule:
    def __contains__(self, name: str) -> bool:
        return True


# Python 3.15 imports each name below only when it is first used, so a program that needs just `Value` starts quickly.
__lazy_modules__ = _EveryModule()

from . import math as math  # not in `__all__`, so that `import *` does not replace the standard one
from ._core.backends import predictors as _predictors
from .autodiff.primitive import primitive
from .autodiff.to_floats import to_floats
from .autodiff.transforms import grad, gradients, hessian, jacobian, jvp, value_and_grad
from .checks.check_engine import check_engine
from .checks.check_graph import check_graph
from .checks.diagnose import diagnose
from .checks.gradcheck import gradcheck
from .checks.reports import Finding, Report
from .compiler.jit.api import jit
from .compiler.model_tracer import predict as _compiled_predict
from .compiler.trace import NotCompiledWarning
from .data import datasets
from .data.scalers import MinMaxScaler, StandardScaler
from .engine import Value
from .functions import dot, logsumexp, maximum, mean, minimum, softmax, total
from .io.from_torch import from_torch
from .io.load import load
from .io.save import save
from .io.to_torch import to_torch
from .nn import MLP, DataSpec, Dropout, Embedding, Layer, LayerNorm, Maxout, Module, Neuron, Perceptron, Sequential
from .training import losses
from .training.clip_grad_norm import clip_grad_norm
from .training.convergence import ConvergenceWarning
from .training.fit import fit
from .training.history import History
from .training.optim import SGD, Adam, AdamW, Optimizer, RMSprop
from .training.stopping import DivergenceError
from .tutor.debug import debug
from .tutor.explain import explain
from .tutor.practice import practice
from .tutor.steps import steps
from .tutor.to_source import to_source
from .tutor.track_source import track_source
from .viz import plot
from .viz.draw import draw
from .viz.player.play import play
from .viz.rendering import set_layout_engine
from .viz.watcher.watch import watch

# `nn` does not import the compiler, so `Module.predict` is given its compiled version here.
_predictors.append(lambda model, rows: _compiled_predict(model, rows))

__version__ = "0.3.0"

__all__ = [  # noqa: RUF022  # by topic, as in the manual
    "Value", "dot", "total", "mean", "logsumexp", "maximum", "minimum", "softmax",
    "Module", "Neuron", "Layer", "MLP", "Maxout", "Sequential", "Embedding", "Dropout", "LayerNorm", "Perceptron",
    "fit", "History", "DataSpec", "DivergenceError", "ConvergenceWarning", "clip_grad_norm", "losses",
    "Optimizer", "SGD", "RMSprop", "Adam", "AdamW",
    "datasets", "StandardScaler", "MinMaxScaler", "save", "load", "to_torch", "from_torch",
    "grad", "value_and_grad", "jacobian", "hessian", "gradients", "jvp", "to_floats", "primitive",
    "jit", "NotCompiledWarning",
    "draw", "play", "watch", "steps", "explain", "practice", "track_source", "plot", "set_layout_engine",
    "to_source", "debug", "diagnose", "gradcheck", "check_engine", "check_graph", "Report", "Finding",
]  # fmt: skip
