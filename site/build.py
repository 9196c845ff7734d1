"""Build the website into `site/dist/`: the playground, the manual and the course."""

import argparse
import contextlib
import importlib.util
import shutil
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SITE = Path(__file__).resolve().parent
BUILD = SITE / "build"
DIST = SITE / "dist"
NODE_VERSION = 26
SPHINX_MODULES = ("sphinx", "myst_nb", "furo", "sphinx_copybutton")
HOST, PORT = "127.0.0.1", 8000


def find_npm() -> str:
    """The path of npm. Without a Node.js that is new enough, the build ends here with a message."""
    advice = f"Building the site needs Node.js {NODE_VERSION} or newer, with npm: see https://nodejs.org/."
    node, npm = shutil.which("node"), shutil.which("npm")
    if node is None or npm is None:
        sys.exit(f"Node.js was not found. {advice}")
    version = subprocess.run([node, "--version"], capture_output=True, text=True, check=True).stdout.strip()
    if int(version.removeprefix("v").partition(".")[0]) < NODE_VERSION:
        sys.exit(f"Node.js {version} is too old. {advice}")
    return npm


def check_sphinx() -> None:
    missing = [name for name in SPHINX_MODULES if importlib.util.find_spec(name) is None]
    if missing:
        sys.exit(f'This Python lacks {", ".join(missing)}. In the top folder of the clone, run: pip install ".[site]"')


def run(step: str, *command: str | Path) -> None:
    print(f"== {step}", flush=True)
    if subprocess.run(command, cwd=SITE).returncode != 0:
        sys.exit(f"The site was not built. This step failed: {step}.")


def build() -> None:
    npm = find_npm()
    check_sphinx()
    for folder in (BUILD, DIST):
        if folder.exists():
            shutil.rmtree(folder)
    run("Make the wheels", sys.executable, "-m", "pip", "wheel", "--quiet", "--wheel-dir", BUILD, SITE.parent)
    run("Install the JavaScript libraries", npm, "ci", "--no-audit", "--no-fund")
    run("Build the playground", npm, "run", "build")
    build_manual()
    print(f"The site is in {DIST}")


def build_manual() -> None:
    # Sphinx reads one folder, which `manual/sources.py` fills. Its cache holds this machine's paths, and MyST-NB leaves
    # working files beside the output, so all of that happens in `build/` and only the finished pages are copied.
    sources, cache, pages = BUILD / "sources", BUILD / "doctrees", BUILD / "html"
    sources.mkdir(parents=True, exist_ok=True)
    options: list[str | Path] = ["--quiet", "--fail-on-warning", "--conf-dir", SITE / "manual", "--doctree-dir", cache]
    run("Build the manual and the course", sys.executable, "-m", "sphinx", *options, sources, pages)
    shutil.copytree(pages, DIST, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".buildinfo"))


class Handler(SimpleHTTPRequestHandler):
    # Browsers refuse a module of another type, and on Windows the registry may call these files plain text.
    extensions_map = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}


def open_server(port: int) -> ThreadingHTTPServer:
    """A server that only this machine can reach. If the port is taken, it has any free one."""
    handler = partial(Handler, directory=DIST)
    try:
        return ThreadingHTTPServer((HOST, port), handler)
    except OSError:
        return ThreadingHTTPServer((HOST, 0), handler)


def serve() -> None:
    # A browser keeps the playground's edits by address, so the port is the same each time if it can be.
    with open_server(PORT) as server, contextlib.suppress(KeyboardInterrupt):
        print(f"Open http://{HOST}:{server.server_port}/ in a browser. Ctrl-C stops the server.", flush=True)
        server.serve_forever()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--serve", action="store_true", help="then serve it, to this machine only")
    arguments = parser.parse_args()
    build()
    if arguments.serve:
        serve()


if __name__ == "__main__":
    main()
