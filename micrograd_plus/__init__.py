"""A pure-Python scalar autograd engine for learning backpropagation.

>>> x = Value(3.0)
>>> (x * x).backward()
>>> x.grad
6.0
"""

from .calculus.primitives import primitive
from .calculus.transforms import grad, gradients, hessian, jacobian, jvp, value_and_grad
from .compiler.jitted import jit
from .compiler.tracing import NotCompiledWarning
from .engine import Value
from .functions import dot, logsumexp, maximum, mean, minimum, softmax, total
from .nn import MLP, Dropout, Embedding, Layer, Maxout, Module, Neuron, Perceptron, Sequential
from .training import datasets, losses
from .training.clipping import clip_grad_norm
from .training.fitting import fit
from .training.history import History
from .training.optimizers import SGD, Adam, AdamW, RMSprop
from .training.pytorch import from_torch, to_torch
from .training.saving import load, save
from .training.scalers import MinMaxScaler, StandardScaler
from .training.stopping import DivergenceError
from .tutor.debugging import debug
from .tutor.diagnosing import diagnose
from .tutor.explaining import explain
from .tutor.gradcheck import gradcheck
from .tutor.grading import check_engine
from .tutor.practice import practice
from .tutor.reports import Finding, Report
from .tutor.scripts import to_source
from .tutor.sources import track_source
from .tutor.stepping import steps
from .viz import plot
from .viz.draw import draw
from .viz.player.play import play
from .viz.watcher.watch import watch

__version__ = "0.2.0"

__all__ = [
    "MLP",
    "SGD",
    "Adam",
    "AdamW",
    "DivergenceError",
    "Dropout",
    "Embedding",
    "Finding",
    "History",
    "Layer",
    "Maxout",
    "MinMaxScaler",
    "Module",
    "Neuron",
    "NotCompiledWarning",
    "Perceptron",
    "RMSprop",
    "Report",
    "Sequential",
    "StandardScaler",
    "Value",
    "check_engine",
    "clip_grad_norm",
    "datasets",
    "debug",
    "diagnose",
    "dot",
    "draw",
    "explain",
    "fit",
    "from_torch",
    "grad",
    "gradcheck",
    "gradients",
    "hessian",
    "jacobian",
    "jit",
    "jvp",
    "load",
    "logsumexp",
    "losses",
    "maximum",
    "mean",
    "minimum",
    "play",
    "plot",
    "practice",
    "primitive",
    "save",
    "softmax",
    "steps",
    "to_source",
    "to_torch",
    "total",
    "track_source",
    "value_and_grad",
    "watch",
]
