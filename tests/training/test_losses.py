import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from micrograd_plus import Value, losses

from ..helpers import grads, values

scores = st.integers(-300, 300).map(lambda k: k / 37)
chances = st.sampled_from([0.0, 1.0]) | st.floats(0.001, 0.999)

# name: the predictions, the targets, and the same loss in PyTorch
CASES = {
    "mse": (scores, scores, lambda F, p, t: F.mse_loss(p, t)),
    "sse": (scores, scores, lambda F, p, t: F.mse_loss(p, t, reduction="sum")),
    "mae": (scores, scores, lambda F, p, t: F.l1_loss(p, t)),
    "hinge": (scores, st.sampled_from([-1.0, 1.0]), lambda F, p, t: F.relu(1 - t * p).mean()),
    "binary_cross_entropy": (chances, chances, lambda F, p, t: F.binary_cross_entropy(p, t)),
    "binary_cross_entropy_with_logits": (scores, chances, lambda F, p, t: F.binary_cross_entropy_with_logits(p, t)),
    "cross_entropy": (scores, chances, lambda F, p, t: F.cross_entropy(p, t)),
}


def agree(loss, inputs, expected, tensor):
    loss.backward()
    expected.backward()
    theirs = [expected.item(), *tensor.grad.flatten().tolist()]
    assert [loss.data, *grads(inputs)] == approx(theirs, rel=1e-8, abs=1e-12)  # its 1e-12 floor is a float32


@pytest.mark.parametrize("name", losses.BY_NAME)
@given(data=st.data())
def test_losses_agree_with_pytorch(torch, name, data):
    predictions, targets, theirs = CASES[name]
    p, t = zip(*data.draw(st.lists(st.tuples(predictions, targets), min_size=2, max_size=5)))
    inputs, tensor = values(*p), torch.tensor(p, requires_grad=True)
    agree(losses.BY_NAME[name](inputs, t), inputs, theirs(torch.nn.functional, tensor, torch.tensor(t)), tensor)


@given(st.lists(scores, min_size=6, max_size=6), st.integers(0, 2), st.integers(0, 2))
def test_cross_entropy_of_a_batch_by_index(torch, logits, first, second):
    inputs, tensor = values(*logits), torch.tensor(logits, requires_grad=True)
    expected = torch.nn.functional.cross_entropy(tensor.reshape(2, 3), torch.tensor([first, second]))
    agree(losses.cross_entropy([inputs[:3], inputs[3:]], [first, second]), inputs, expected, tensor)


def test_cross_entropy_does_not_overflow():
    logits = values(1000, -1000)
    loss = losses.cross_entropy(logits, 1)
    loss.backward()
    assert (loss.data, grads(logits)) == (2000, [1, -1])


@pytest.mark.parametrize(
    ("loss", "prediction", "target", "words"),
    [
        (losses.mse, [1, 2], [1], "1 for 2"),
        (losses.mse, [], [], "0 for 0"),
        (losses.hinge, 1, 0, "2 \\* y - 1"),
        (losses.binary_cross_entropy, Value(1.5), 1, "sigmoid"),
        (losses.binary_cross_entropy_with_logits, 1, -1, "from 0 to 1"),
        (losses.cross_entropy, [1, 2], 2, "from 0 to 1, not 2"),
        (losses.cross_entropy, [1, 2], -1, "not -1"),
        (losses.cross_entropy, [1, 2], 0.5, "whole number"),
    ],
)
def test_bad_arguments(loss, prediction, target, words):
    with pytest.raises(ValueError, match=words):
        loss(prediction, target)


def test_a_frame_is_read_by_its_cells():
    assert losses.mse(values(5, 6), pd.DataFrame([5.0, 8.0])).data == 2
