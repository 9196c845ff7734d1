"""A pure-Python scalar autograd engine for learning backpropagation.

>>> x = Value(3.0)
>>> (x * x).backward()
>>> x.grad
6.0
"""

from .calculus.primitives import primitive
from .calculus.transforms import grad, hessian, jacobian, jvp, value_and_grad
from .compiler.jitted import jit
from .compiler.tracing import NotCompiledWarning
from .engine import Value
from .functions import dot, logsumexp, maximum, mean, minimum, softmax, total
from .nn import MLP, Layer, Maxout, Module, Neuron
from .perceptron import Perceptron
from .training import datasets, losses
from .training.fitting import DivergenceError, History, fit
from .training.optimizers import SGD, Adam, AdamW, RMSprop
from .training.scalers import MinMaxScaler, StandardScaler
from .tutor.gradcheck import gradcheck
from .tutor.reports import Finding, Report

__version__ = "0.1.0"

__all__ = [
    "MLP",
    "SGD",
    "Adam",
    "AdamW",
    "DivergenceError",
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
    "StandardScaler",
    "Value",
    "datasets",
    "dot",
    "fit",
    "grad",
    "gradcheck",
    "hessian",
    "jacobian",
    "jit",
    "jvp",
    "logsumexp",
    "losses",
    "maximum",
    "mean",
    "minimum",
    "primitive",
    "softmax",
    "total",
    "value_and_grad",
]  # fmt: skip
