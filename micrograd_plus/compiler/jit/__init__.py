"""`jit`: compiles a user's function, and notices when the compiled code no longer holds.

api.py           the function `jit`, and what happens on each call
cache.py         one specialization of the function for each kind of arguments
policy.py        when one more specialization is worth compiling
allowlist.py     what is known to be safe to trace
guards.py        all that a function can reach, so that a change to any of it is noticed
partition.py     splits a trace where one output feeds another
dependencies.py  which inputs each output depends on
call_node.py     a call of compiled code as nodes of the graph

May import: the engine, autodiff, nn, compiler.
"""
