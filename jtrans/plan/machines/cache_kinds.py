"""The tools whose downloads are worth keeping, and where each keeps them."""

from __future__ import annotations

import re

from jtrans.records import record


@record
class CacheKind:
    name: str
    command: str
    """A regular expression for a script that uses the tool."""
    folders: tuple[str, ...]
    """Under the home folder on Linux. They hold only downloads and compiled objects, never settings or tokens."""
    lock_files: tuple[str, ...]
    """Names or globs. The first ones that exist make the key; with none, the cache is renewed by each commit."""
    variable: str
    """Moves the cache."""
    marks: str
    """A regular expression for a path or a setting that is about this cache."""
    value: str = "{}"
    moved: tuple[str, ...] = ("",)
    """The parts of the moved folder that are kept."""
    portable: bool = False
    """The folders are the same on macOS and Windows."""
    stateful: bool = False
    """Moving it would hide settings, or files that were put there by hand or by an image."""
    switches: tuple[tuple[str, str], ...] = ()
    """Variables without which the tool would not use `folders`."""
    packages: str = ""
    """A regular expression for the Python requirements that use the cache."""


def _runs(programs: str) -> str:
    """The look-behind follows each name's first letter, since a pattern that starts with a letter is sought faster."""
    names = "|".join(rf"{name[0]}(?<![\w.-].){name[1:]}" for name in programs.split("|"))
    return rf"(?:{names})(?:\.cmd|\.bat|\.exe)?(?![\w./:=-])"


_PYTHON_FILES = ("requirements*.txt", "pyproject.toml", "setup.cfg", "setup.py")

KINDS = (
    CacheKind(
        "maven", _runs("mvnw?"), (".m2/repository",), ("**/pom.xml",),
        "MAVEN_OPTS", r"\.m2\b|m2-?(cache|repo)|maven\.repo\.local|user\.home", "-Dmaven.repo.local={}",
        portable=True, stateful=True,
    ),
    CacheKind(
        "gradle", _runs("gradlew?"), (".gradle/caches/modules-2", ".gradle/wrapper"),
        ("**/*.gradle*", "gradle/libs.versions.toml", "gradle/wrapper/gradle-wrapper.properties"),
        "GRADLE_USER_HOME", r"/\.gradle\b|gradle[-.]user[-.]home", moved=("/caches/modules-2", "/wrapper"),
        portable=True, stateful=True,
    ),
    CacheKind(
        "sbt", _runs("sbt"), (".cache/coursier", ".ivy2/cache"), ("build.sbt", "project/*.sbt"),
        "COURSIER_CACHE", r"\.ivy2\b|/\.sbt\b|coursier",
    ),
    CacheKind(
        "npm", _runs("npm") + r" +(ci|i|install)\b", (".npm/_cacache",),
        ("package-lock.json", "npm-shrinkwrap.json", "package.json"),
        "npm_config_cache", r"\.npm\b|npm[-_]cache|npm .*--cache\b", moved=("/_cacache",),
    ),
    CacheKind(
        "yarn", _runs("yarn"), (".cache/yarn", ".yarn/berry/cache"), ("yarn.lock", "package.json"),
        "YARN_CACHE_FOLDER", r"cache/yarn|yarn[-/]cache|--cache-folder",
    ),
    CacheKind(
        "pnpm", _runs("pnpm"), (".local/share/pnpm/store",), ("pnpm-lock.yaml", "package.json"),
        "npm_config_store_dir", r"pnpm[-/]store|store-dir",
    ),
    CacheKind(
        "pip",
        r"(?<!uv )" + _runs(r"pip[\d.]*") + r"(?!.*--no-cache-dir) +(install|wheel|download)\b|" + _runs("tox|nox"),
        (".cache/pip",), _PYTHON_FILES, "PIP_CACHE_DIR", r"cache/pip\b|pip[-_]cache|pip .*--cache-dir",
    ),
    CacheKind(
        "uv", _runs("uv") + r" +(sync|run|pip|build|tool)\b|" + _runs("uvx"), (".cache/uv",),
        ("uv.lock", *_PYTHON_FILES), "UV_CACHE_DIR", r"cache/uv\b|uv[-_]cache",
    ),
    CacheKind(
        "conda", _runs("conda|mamba|micromamba") + r" +(env +)?(create|install|update)\b", (".conda/pkgs",),
        ("conda-lock.yml", "environment*.yml", "environment*.yaml"), "CONDA_PKGS_DIRS", r"conda\w*[/_]pkgs",
        # The folder also has a list of URLs, which can hold a channel's token.
        moved=("/*.conda", "/*.tar.bz2"), stateful=True, switches=(("CONDA_PKGS_DIRS", "~/.conda/pkgs"),),
    ),
    CacheKind(
        "go", _runs("go") + r" +(build|test|vet|run|install|generate|mod|get)\b", ("go/pkg/mod", ".cache/go-build"),
        ("go.sum", "go.mod"), "GOMODCACHE", r"go/pkg\b|go-build|gomod|GOPATH", stateful=True,
    ),
    CacheKind(
        "cargo", _runs("cargo"), (".cargo/registry", ".cargo/git/db"), ("Cargo.lock", "Cargo.toml"),
        "CARGO_HOME", r"\.cargo\b|cargo/(registry|git)", moved=("/registry", "/git/db"), portable=True, stateful=True,
    ),
    CacheKind(
        "bundler", _runs("bundler?") + r"( +install\b| *$)", (".bundle/cache",), ("Gemfile.lock", "Gemfile"),
        "BUNDLE_USER_CACHE", r"\.bundle/cache|/usr/local/bundle", switches=(("BUNDLE_GLOBAL_GEM_CACHE", "true"),),
    ),
    CacheKind(
        "ccache", _runs("ccache"), (".cache/ccache", ".ccache"), (), "CCACHE_DIR", r"(?<!s)ccache[-_]?dir|[/.]ccache$",
    ),
    CacheKind(
        "sccache", _runs("sccache"), (".cache/sccache",), (), "SCCACHE_DIR", r"[/.]sccache$|SCCACHE_(DIR|BUCKET|REDIS)",
    ),
    CacheKind(
        "huggingface", r"huggingface[-_](cli|hub)|\bhf +download|from_pretrained|\b(transformers|diffusers)\b",
        (".cache/huggingface/hub",), _PYTHON_FILES, "HF_HUB_CACHE",
        r"huggingface(/|$)|hf[-_](home|cache)|(HF_HUB|TRANSFORMERS)_(OFFLINE|CACHE)",
        packages=r"transformers|diffusers|huggingface.hub",
    ),
    CacheKind(
        "torch", r"torch\.hub|\b(torchvision|timm)\b", (".cache/torch",), _PYTHON_FILES, "TORCH_HOME",
        r"cache/torch\b|/\.torch\b", packages=r"torchvision|timm",
    ),
)  # fmt: skip


def kind_of_folder(path: str) -> CacheKind | None:
    """The tool that keeps its downloads in this folder. A file in one, such as `settings.xml`, does not count."""
    if re.search(r"[^/]\.(xml|properties|toml|json|ya?ml|conf|d)$|/(config|credentials|token|bin)$", path):
        return None
    return next((kind for kind in KINDS if re.search(kind.marks, path.rstrip("/"), re.I)), None)
