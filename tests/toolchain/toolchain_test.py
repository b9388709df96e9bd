"""How the build meets other releases of CUDA and FFmpeg. Those, and the package manager, are stand-ins."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CMAKE = os.environ.get("CMAKE", "cmake")


class Toolchain(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="avdenoise-toolchain-"))
        self.addCleanup(shutil.rmtree, self.folder)

    def add_file(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
        return path

    def add_nvcc(self, release):
        return self.add_file("nvcc", f"#!/bin/sh\necho 'Cuda compilation tools, release {release}, V{release}.89'\n")

    def run_tool(self, *command, status=0, **variables):
        """Returns all that it printed, on one line."""
        environment = os.environ | {"FFmpeg_ROOT": ""} | variables
        result = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stderr)
        return " ".join((result.stdout + result.stderr).split())

    def configure(self, *options, status=0):
        left_out = [f"-DAVDENOISE_BUILD_{part}=OFF" for part in ("TESTS", "BENCHMARKS", "VAPOURSYNTH", "CLI")]
        return self.run_tool(CMAKE, "-S", ROOT, "-B", "build", *left_out, *options, status=status)

    def test_cuda_11_builds_for_the_cpu_and_says_so_unless_cuda_is_demanded(self):
        log = self.configure(f"-DCMAKE_CUDA_COMPILER={self.add_nvcc('11.8')}")
        self.assertRegex(log, "building for the CPU alone, since .* is CUDA 11.8, and the GPU backend needs CUDA 12")
        self.assertIn("CUDA backend OFF", log)
        self.assertIn("needs CUDA 12", self.configure("-DAVDENOISE_CUDA=ON", status=1))

    def test_rtx_50_gets_machine_code_where_nvcc_knows_it(self):
        script = 'include(CudaRelease)\navdenoise_judge_nvcc(${NVCC} obstacle cards)\nmessage("${obstacle}${cards}")\n'
        path = self.add_file("judge.cmake", script)
        for release, last in (("12.0", "90"), ("12.6", "90"), ("12.8", "90;120-real"), ("13.0", "90;120-real")):
            variables = (f"-DCMAKE_MODULE_PATH={ROOT}/cmake", f"-DNVCC={self.add_nvcc(release)}")
            self.assertEqual(self.run_tool(CMAKE, *variables, "-P", path), f"75-real;80-real;{last}")

    def test_ffmpeg_4_is_refused_at_configuration(self):
        self.add_file("old/include/libavformat/avformat.h", "")
        numbers = "#define LIBAVUTIL_VERSION_MAJOR  56\n#define LIBAVUTIL_VERSION_MINOR  70\n"
        self.add_file("old/include/libavutil/version.h", numbers)
        options = ("-DAVDENOISE_CUDA=OFF", "-DAVDENOISE_BUILD_CLI=ON", f"-DFFmpeg_ROOT={self.folder}/old")
        self.assertIn("FFmpeg 5.1 or later, as in Debian 12 and Ubuntu 24.04", self.configure(*options, status=1))

    def install_packages(self, ffmpeg, status=0, **variables):
        """On a bare system that offers that FFmpeg. Returns the log, and whether it installed any."""
        self.add_file("bin/dpkg-query", "#!/bin/sh\nexit 1\n")
        self.add_file("bin/sudo", '#!/bin/sh\nexec "$@"\n')
        self.add_file("bin/apt-get", '#!/bin/sh\necho "apt-get $1"\n')
        self.add_file("bin/apt-cache", f"#!/bin/sh\nprintf '%s:\\n  Installed: (none)\\n  Candidate: {ffmpeg}\\n' $2\n")
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        log = self.run_tool(ROOT / "tools/dev/install-packages", status=status, PATH=path, **variables)
        return log, "apt-get install" in log

    @unittest.skipUnless(shutil.which("dpkg"), "this is not Debian or Ubuntu")
    def test_ffmpeg_4_is_refused_before_anything_is_installed(self):
        log, has_installed = self.install_packages("7:4.4.2-0ubuntu0.22.04.1", status=1)
        self.assertFalse(has_installed)
        self.assertRegex(log, r"FFmpeg is 4\.4\.2.*Debian 12, Ubuntu 24\.04")
        self.assertTrue(self.install_packages("7:4.4.2-0ubuntu0.22.04.1", FFmpeg_ROOT="/opt/ffmpeg")[1])
        for version in ("7:5.1.6-0+deb12u1", "7:6.1.1-3ubuntu5", "8:10.0-1"):
            self.assertTrue(self.install_packages(version)[1], version)

    def quickstart(self, driver, status=0):
        """In a copy of the scripts, on a machine with a card and that driver, and no nvcc. Returns the log."""
        for script in ("tools/quickstart", "tools/dev/fetch-nvcc"):
            self.add_file(script, (ROOT / script).read_text())
        for name in ("tools/dev/install-packages", "build/bin/avdenoise"):
            self.add_file(name, "#!/bin/sh\n")
        self.add_file("bin/nvidia-smi", f"#!/bin/sh\ncase $1 in *driver*) echo {driver};; *) echo 8.6;; esac\n")
        self.add_file("bin/cmake", '#!/bin/sh\necho "cmake with $CUDACXX."\n')
        self.add_file("build/nvcc/nvidia/cu13/lib64", "")  # As if an earlier run had fetched it.
        for name in ("bash", "dirname", "nproc", "paste", "realpath", "sed", "sort", "tr"):
            (self.folder / "bin" / name).symlink_to(shutil.which(name))
        return self.run_tool("tools/quickstart", "--help", status=status, PATH=f"{self.folder}/bin", CUDACXX="")

    def test_quickstart_takes_nvidias_compiler_where_there_is_a_card_and_no_nvcc(self):
        self.assertIn("/build/nvcc/nvidia/cu13/bin/nvcc.", self.quickstart("580.65.06"))

    def test_quickstart_takes_cuda_12_from_conda_forge_for_an_old_driver(self):
        self.add_file("bin/micromamba", '#!/bin/sh\necho "micromamba $*"\n')
        log = self.quickstart("550.54.15")
        self.assertRegex(log, r"micromamba create .* cuda-nvcc-impl=12\.")
        self.assertIn("/build/nvcc/cuda-12/bin/nvcc.", log)

    def test_quickstart_says_why_it_has_no_compiler_for_an_old_driver(self):
        log = self.quickstart("550.54.15", status=1)
        self.assertIn("driver is 550", log)
        self.assertNotIn("cmake with", log)
