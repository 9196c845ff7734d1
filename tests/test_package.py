import inspect
import sys

import micrograd_plus

from .helpers import run_python


def test_importing_loads_only_the_standard_library():
    code = """
        import sys, sysconfig
        before = set(sys.modules)
        from micrograd_plus import *
        for name in set(sys.modules) - before:
            if (getattr(sys.modules[name], "__file__", None) or "").startswith(sysconfig.get_path("purelib")):
                print(name)
    """
    assert run_python(code).stdout == ""


def test_every_public_name_has_a_docstring_with_an_example():
    for name in micrograd_plus.__all__:
        thing = getattr(micrograd_plus, name)
        members = [getattr(thing, inner) for inner in thing.__all__] if type(thing) is type(sys) else [thing]
        for member in members:
            assert ">>>" in (member.__doc__ or ""), f"{name}: {member}"


def test_the_tour_fits_one_screen(tmp_path):
    done = run_python(
        "import runpy; runpy.run_module('micrograd_plus', run_name='__main__')", cwd=tmp_path, TMPDIR=str(tmp_path)
    )
    lines = done.stdout.splitlines()
    assert len(lines) <= 30 and not done.stderr
    assert "1 0 0 0 after 29 epochs" in done.stdout and "after 52 epochs" in done.stdout
    (xor,) = [line for line in lines if "2-3-1" in line]
    assert [round(float(x)) for x in xor.split("->")[1].split()] == [0, 1, 1, 0]
    (page,) = tmp_path.glob("*/xor.html")
    assert "After 1,000 epochs" in page.with_name("learning.html").read_text(encoding="utf-8")
    assert str(page) in done.stdout and "Backward: layer 2, neuron 0" in page.read_text(encoding="utf-8")


def test_help_can_read_every_signature():
    """Annotations are evaluated for it, so none may name what is imported only for the type checker."""
    owners = (micrograd_plus, micrograd_plus.plot, micrograd_plus.losses, micrograd_plus.datasets)
    public = [getattr(owner, name) for owner in owners for name in owner.__all__]
    methods = [
        method
        for kind in public
        if isinstance(kind, type)
        for name, method in inspect.getmembers(kind)
        if name[0] != "_"
    ]
    functions = [function for function in (*public, *methods) if inspect.isfunction(function)]
    assert len(functions) > 150 and all(inspect.signature(function) for function in functions)
