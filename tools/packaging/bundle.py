"""Completes an installed tree with the libraries that it loads and with their notices, and makes the wheel."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OLDEST_GLIBC = (2, 28)
# What every such system has. Any other library must be in the download.
SYSTEM_LIBRARIES = {
    "linux": r"(lib(c|m|dl|rt|pthread|gcc_s)|ld-linux-x86-64)\.so\.\d",
    "windows": r"(api-ms-win-crt-.*|kernel32|advapi32|bcrypt|cfgmgr32|python3)\.dll",
}
# The environments that a download takes code from, and their packages that are compiled into each of our own binaries.
COMPILED_IN = {
    "linux": {"linux-tools": ["libstdcxx-devel_linux-64"]},
    "windows": {
        "windows-tools": [
            "libstdcxx-devel_win-64",
            "mingw-w64-ucrt-x86_64-crt-git",
            "mingw-w64-ucrt-x86_64-winpthreads-git",
        ],
        "windows-runtime": [],
    },
}
IN_LIBRARY = ["fmtlib", "highway"]
CUDA_HEADERS = ["cuda-cccl_linux-64", "cuda-nvtx-dev"]


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@dataclass(frozen=True)
class CondaPackage:
    name: str
    release: str
    files: frozenset[Path]
    info: Path

    def copy_notices(self, folder: Path) -> None:
        """The recipe names the source's archive and its checksum, and holds any patches."""
        shutil.copytree(self.info / "recipe", folder / "recipe")
        if (self.info / "licenses").is_dir():
            shutil.copytree(self.info / "licenses", folder, dirs_exist_ok=True)


def conda_packages(environment: Path) -> list[CondaPackage]:
    records = [json.loads(path.read_text()) for path in sorted(environment.glob("conda-meta/*.json"))]
    return [
        CondaPackage(
            record["name"],
            f"{record['version']}, build {record['build']}",
            frozenset(environment / name for name in record["files"]),
            Path(record["extracted_package_dir"]) / "info",
        )
        for record in records
    ]


@dataclass
class Bundler:
    system: str
    cache: Path

    @property
    def tools(self) -> Path:
        return self.cache / f"{self.system}-tools"

    def tool(self, name: str) -> Path:
        return next(self.tools.glob(f"bin/x86_64-*-{name}"))

    def outside_needs(self, binary: Path) -> list[str]:
        """The libraries that it loads and that the system lacks. Fails if it needs too new a glibc."""
        headers = run(self.tool("objdump"), "-p", binary)
        for version in re.findall(r"GLIBC_(\d+)\.(\d+)", headers):
            if tuple(map(int, version)) > OLDEST_GLIBC:
                sys.exit(f"{binary} needs glibc {'.'.join(version)}")
        names = re.findall(r"^\s*(?:NEEDED|DLL Name:)\s+(\S+)$", headers, re.MULTILINE)
        return [name for name in names if not re.fullmatch(SYSTEM_LIBRARIES[self.system], name, re.IGNORECASE)]

    def make_standalone(self, binary: Path) -> None:
        if needs := self.outside_needs(binary):
            sys.exit(f"{binary} should load only the system's libraries, but needs {', '.join(needs)}")
        run(self.tool("strip"), "--strip-unneeded", binary)
        if self.system == "linux":
            run("patchelf", "--remove-rpath", binary)

    def gather_libraries(self, program: Path, folder: Path) -> set[Path]:
        """Copies all that the program loads into the folder, and returns the originals."""
        built = self.cache / self.system
        places = [built / "bin", built / "lib", self.tools / "lib", self.tools / "x86_64-w64-mingw32/lib"]
        places.append(self.cache / "windows-runtime/Library/bin")
        folder.mkdir(exist_ok=True)
        originals = set()
        waiting = [program]
        while waiting:
            binary = waiting.pop()
            for name in self.outside_needs(binary):
                if (folder / name).exists():
                    continue
                original = next((place / name for place in places if (place / name).exists()), None)
                if original is None:
                    sys.exit(f"{binary} needs {name}, which was not found")
                originals.add(original.resolve())
                run(self.tool("strip"), "--strip-unneeded", "-o", folder / name, original)
                waiting.append(folder / name)
            if self.system == "linux":
                # The usual RUNPATH would let LD_LIBRARY_PATH put another library of the same name in the place of ours.
                search_path = f"$ORIGIN/{os.path.relpath(folder, binary.parent)}"
                run("patchelf", "--force-rpath", "--set-rpath", search_path, binary)
        return originals

    def write_notices(self, folder: Path, built: list[str], libraries: set[Path]) -> None:
        """Writes a folder for each package, and the list of them. `built` names those from source."""
        rows = []
        for name in built:
            notices = self.cache / self.system / "notices" / name
            shutil.copytree(notices, folder / notices.name, ignore=shutil.ignore_patterns(".key"))
            description = next(notices.glob("*.dsc"))
            version = description.stem.partition("_")[2]
            rows.append(f"| {notices.name} | {version} | Debian | `{notices.name}/{description.name}` |")
        for environment, names in {**COMPILED_IN[self.system], "cuda": CUDA_HEADERS}.items():
            for package in conda_packages(self.cache / environment):
                if package.name in names or package.files & libraries:
                    package.copy_notices(folder / package.name)
                    rows.append(f"| {package.name} | {package.release} | conda-forge | `{package.name}/recipe/` |")
        (folder / "gcc").mkdir()
        shutil.copy(next(self.tools.glob("share/licenses/**/RUNTIME.LIBRARY.EXCEPTION")), folder / "gcc")
        shutil.copy("/usr/share/common-licenses/GPL-3", folder / "gcc")
        introduction = (ROOT / "tools/packaging/sources.md").read_text()
        (folder / "SOURCES.md").write_text(introduction + "\n".join(sorted(rows)) + "\n")

    def complete_tree(self, tree: Path, built: list[str]) -> None:
        is_linux = self.system == "linux"
        for library in tree.rglob("*.so*" if is_linux else "*.dll"):
            if not library.is_symlink():
                self.make_standalone(library)
        program, folder = ("bin/avdenoise", "lib/avdenoise") if is_linux else ("bin/avdenoise.exe", "bin")
        self.write_notices(tree / "licenses", built, self.gather_libraries(tree / program, tree / folder))
        shutil.copy(ROOT / "LICENSE", tree / "licenses")
        shutil.copytree(ROOT / "tools/packaging", tree / "licenses/build-scripts")

    def make_wheel(self, build: Path, tree: Path, destination: Path) -> None:
        """The wheel has Python's package, and the plugin in the folder that VapourSynth from PyPI loads by itself."""
        with tempfile.TemporaryDirectory() as temporary:
            top = Path(temporary)
            shutil.copytree(build / "python/avdenoise", top / "avdenoise", ignore=shutil.ignore_patterns("__pycache__"))
            shutil.copytree(tree / "lib/vapoursynth", top / "vapoursynth/plugins")
            self.make_standalone(next(path for path in top.glob("avdenoise/_native.*") if path.suffix != ".pyi"))

            write_metadata = "import sys, scikit_build_core.build as b; b.prepare_metadata_for_build_wheel(sys.argv[1])"
            subprocess.run([sys.executable, "-c", write_metadata, top], check=True, cwd=ROOT)
            info = next(top.glob("*.dist-info"))
            platform = "manylinux_{}_{}_x86_64".format(*OLDEST_GLIBC) if self.system == "linux" else "win_amd64"
            (info / "WHEEL").write_text(
                f"Wheel-Version: 1.0\nGenerator: tools/package\nRoot-Is-Purelib: false\nTag: cp312-abi3-{platform}\n"
            )
            self.write_notices(info / "licenses", IN_LIBRARY, set())
            nanobind = next(self.cache.glob("python/lib/python3.12/site-packages/nanobind-*.dist-info/licenses"))
            shutil.copytree(nanobind, info / "licenses" / nanobind.parent.stem)
            # nanobind holds another's hash map, whose only notice is the comment at the head of its source.
            robin_map = (nanobind.parents[1] / "nanobind/ext/robin_map/include/tsl/robin_map.h").read_text()
            (info / "licenses/robin_map.txt").write_text("".join(robin_map.partition("*/")[:2]) + "\n")
            run(sys.executable, "-m", "wheel", "pack", "--dest-dir", destination, top)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=SYSTEM_LIBRARIES)
    for name in ("cache", "build", "tree", "wheel-folder"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--built", nargs="+", required=True, help="the packages that were built from source")
    arguments = parser.parse_args()
    bundler = Bundler(arguments.system, arguments.cache.resolve())
    bundler.complete_tree(arguments.tree, arguments.built)
    bundler.make_wheel(arguments.build, arguments.tree, arguments.wheel_folder)


if __name__ == "__main__":
    main()
