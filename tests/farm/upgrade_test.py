"""A job that version 0.1 began.

job_of_0_1/ is frozen. Version 0.1 left it in /tmp/film after the last of three parts had failed, when run as JOB below.
"""

import hashlib
import json
import os
import shutil
from pathlib import Path

from workspace import FARM, Workspace, run

FROZEN = Path(__file__).resolve().with_name("job_of_0_1")
JOB = ("in.mkv", "out.mkv", "--device", "cpu", "--parts", "3", "--jobs", "1", "--preset", "fast", "--codec", "ffv1")
OPTIONS = JOB[-4:]
ALL_RANGES = ["0:2", "2:4", "4:"]
NOTICE = "2 part(s) were made by version 0.1.0"
# The last line of the script that version 0.1 wrote for Slurm runs this, with the directory, a state and a part.
SLURM_TASK = (FARM, "--internal", "slurm")


def as_written(value):
    return json.dumps(value, indent=1, ensure_ascii=False) + "\n"


def digest_of_0_1(plan):
    return hashlib.sha256(as_written([plan["recipe"], plan["borders"]]).encode()).hexdigest()


class Upgrade(Workspace):
    def setUp(self):
        """Moves the job here. Only its paths, its times and the digest of those are changed."""
        super().setUp()
        self.use_stand_in()
        shutil.copytree(FROZEN, ".", dirs_exist_ok=True)
        self.directory = Path("out.mkv.farm").absolute()
        text = (self.directory / "plan.json").read_text()
        plan = json.loads(text.replace("/tmp/film/bin", str(self.tools)).replace("/tmp/film", os.getcwd()))
        plan["recipe"]["stamps"][0][1] = os.stat("in.mkv").st_mtime_ns
        (self.directory / "plan.json").write_text(as_written(plan))
        self.old_digest = digest_of_0_1(plan)
        for path in self.directory.glob("*/done.json"):
            record = json.loads(path.read_text())
            self.assertEqual(record["plan"], digest_of_0_1(json.loads(text)))
            record["plan"] = self.old_digest
            record["stamp"][1] = path.with_name("video.mkv").stat().st_mtime_ns
            path.write_text(as_written(record))

    def assert_all_made_anew(self):
        self.assertEqual(self.take_ranges(), ALL_RANGES)
        self.assertEqual(self.files(), ["in.mkv", "out.mkv"])
        self.assert_as_single_run("in.mkv", "out.mkv", *OPTIONS)

    def task(self, part):
        result = run(*SLURM_TASK, self.directory, "", str(part), env=self.environment)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr

    def test_the_same_command_makes_its_parts_again_and_says_so(self):
        self.assertIn(NOTICE, self.farm(*JOB, "--quiet"))
        self.assert_all_made_anew()

    def test_so_does_its_slurm_array(self):
        self.assertEqual([NOTICE in self.task(part) for part in range(3)], [True, False, False])
        self.assert_all_made_anew()

    def test_a_wrong_command_loses_none_of_its_parts(self):
        before = (self.directory / "maker.json").read_text()
        self.assertIn("with other options", self.farm(*JOB, "--sigma", "3", status=1))
        self.assertEqual((self.directory / "maker.json").read_text(), before)

    def test_a_worker_of_0_1_that_is_still_running_cannot_mix_the_parts(self):
        self.task(2)
        # The records of parts 0 and 1 are still there, as if such a worker had just written them.
        self.assertEqual(len(list(self.directory.glob("*/done.json"))), 3)
        self.assertFalse(os.path.exists("out.mkv"))
        # Nor would that worker take the new part for finished, and join all three.
        self.assertNotEqual(json.loads((self.directory / "part-002/done.json").read_text())["plan"], self.old_digest)
        self.farm(*JOB)
        self.assert_all_made_anew()

    def test_the_program_that_began_it_keeps_its_parts(self):
        script = self.program.read_text().replace("\n", '\n[[ $1 != --version ]] || exec echo "avdenoise 0.1.0"\n', 1)
        self.program.write_text(script)
        maker = self.directory / "maker.json"
        build = hashlib.sha256(script.encode()).hexdigest()[:12]
        maker.write_text(maker.read_text().replace("750d785a13e0", build))
        self.assertNotIn("again", self.farm(*JOB, DEVICES=r"cpu AVX2\n"))
        self.assertEqual(self.take_ranges(), ["4:"])
