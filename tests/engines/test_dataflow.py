"""All of a Dataflow launch that can run offline: the template's entry point, the graph and the staging."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from apache_beam.portability.api import beam_runner_api_pb2 as protos
from google.cloud.dataflow_v1beta3 import Job, JobType

from slipwatch.files.storage import storage_for
from slipwatch.workspace.store import Workspace
from tests.jobs import RECORDS, exercise

pytestmark = pytest.mark.deployment

ROOT = Path(__file__).parents[2]
IMAGE = "europe-docker.pkg.dev/tests/images/slipwatch:1"
DATAFLOW = ("--runner=DataflowRunner", "--project=tests-project", "--region=europe-west1", "--no_auth")

# Runs a staged graph with nothing but the staged package and its dependencies, and may connect only to loopback.
_WORKER = """
import sys
def offline(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        assert "127.0.0.1" in str(arguments), arguments
sys.addaudithook(offline)
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability import python_urns
from apache_beam.portability.api import beam_runner_api_pb2
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
graph = beam_runner_api_pb2.Pipeline.FromString(sys.stdin.buffer.read())
for environment in graph.components.environments.values():
    environment.urn, environment.payload = python_urns.EMBEDDED_PYTHON, b""
FnApiRunner().run_via_runner_api(graph, PipelineOptions([]))
print(sys.modules["slipwatch.transforms"].__file__)
"""


@pytest.fixture(autouse=True)
def no_credentials(monkeypatch, tmp_path):
    monkeypatch.delenv("GOOGLE_APPLICATION_CREDENTIALS", raising=False)
    monkeypatch.setenv("CLOUDSDK_CONFIG", str(tmp_path))
    # Beam's storage client would look for some for half a minute, even with --no_auth.
    monkeypatch.setattr("apache_beam.internal.gcp.auth.get_service_credentials", lambda options: None)


def upload(url, file):
    storage_for(url).write(url, file.read_bytes())
    return url


def staged(bucket):
    """The job as Dataflow would get it, and its graph."""
    storage = storage_for(bucket)
    (graph,) = storage.find(f"{bucket}/staging/**/pipeline.pb")
    return json.loads(storage.read(f"{bucket}/job")), protos.Pipeline.FromString(storage.read(graph))


def launch(bucket, **parameters):
    words = [*DATAFLOW, f"--staging_location={bucket}/staging", f"--template_location={bucket}/job", "--job_name=job"]
    parameters |= {"workspace": f"{bucket}/w", "sdk_container_image": IMAGE, "an_option_of_the_future": 1}
    words += [f"--{name}={value}" for name, value in parameters.items()]
    runpy.run_path(str(ROOT / "templates/dataflow/launch.py"))["launch"](words)
    job, graph = staged(bucket)
    for environment in graph.components.environments.values():
        assert protos.DockerPayload.FromString(environment.payload).container_image == IMAGE
        files = [protos.ArtifactStagingToRolePayload.FromString(one.role_payload) for one in environment.dependencies]
        assert {file.staged_name for file in files} <= {"submission_environment_dependencies.txt"}  # nothing to install
    return job, " ".join(transform.unique_name for transform in graph.components.transforms.values())


def test_the_detect_template_builds_a_stream(bucket, subscribe, jobs, storm):
    (posts, _), (answers, _) = subscribe(), subscribe()
    job, steps = launch(bucket, posts=f"{posts} {bucket}/in", answers=answers, streaming="true", no_starter="false")
    assert Job.from_json(json.dumps(job), ignore_unknown_fields=True).type_ == JobType.JOB_TYPE_STREAMING
    assert all(step in steps for step in ("Source0/ReadFromPubSub", "Source1/ParDo(_Follow)", "Source2/ReadFromPubSub"))
    with pytest.raises(SystemExit, match="another job holds this lock"):
        jobs.run("detect", jobs.file(storm), "--workspace", f"{bucket}/w")


def test_the_retrain_template_builds_a_job_whether_or_not_a_month_is_due(bucket, jobs):
    jobs.run("detect", jobs.file(exercise("landslides")[:200]), "--workspace", f"{bucket}/w")
    truth = upload(f"{bucket}/truth/a b.csv", jobs.catalogue())
    assert "Publish" in launch(bucket, truth=f"'{truth}'")[1]
    jobs.run("retrain", "--workspace", f"{bucket}/w")
    for path in [f"{bucket}/job", *storage_for(bucket).list(f"{bucket}/staging")]:
        storage_for(bucket).remove(path)
    assert "NothingIsDue" in launch(bucket)[1]


def test_the_staged_package_runs_the_staged_graph_in_a_clean_environment(bucket, jobs, storm, export):
    source, installed = jobs.folder / "source", jobs.folder / "installed"
    for name in (ROOT / ".dockerignore").read_text().split():
        if name.startswith("!"):
            source.mkdir(exist_ok=True)
            copy = shutil.copytree if (ROOT / name[1:]).is_dir() else shutil.copy
            copy(ROOT / name[1:], source / name[1:])
    posts, options = upload(f"{bucket}/posts.jsonl", jobs.file(storm)), ("--topic", "crisis", "--answers-from", "label")
    places = (f"--staging_location={bucket}/staging", f"--template_location={bucket}/job")
    jobs.run(
        "detect", posts, "--workspace", f"{bucket}/w", *options, *DATAFLOW, *places, f"--setup_file={source}/setup.py"
    )

    (package,) = storage_for(bucket).find(f"{bucket}/staging/**/*.tar.gz")
    (tarball := jobs.folder / "slipwatch.tar.gz").write_bytes(storage_for(bucket).read(package))
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    subprocess.run([*pip, "--target", installed, tarball], check=True, capture_output=True)
    jobs.detect("local", storm, options=options)
    # Numba's caches spare half a minute of compiling. They count only for sources of the same age.
    for module in (installed / "slipwatch" / "model").rglob("*.py"):
        original = ROOT / module.relative_to(installed / "slipwatch")
        shutil.copystat(original, module)
        (module.parent / "__pycache__").mkdir(exist_ok=True)
        for kernel in original.parent.glob(f"__pycache__/{module.stem}.*.nb?"):
            shutil.copy(kernel, module.parent / "__pycache__")
    # Without `site`, the checkout's own install is out of sight.
    path = {"PYTHONPATH": os.pathsep.join([str(installed), sysconfig.get_path("purelib")])}
    graph = staged(bucket)[1].SerializeToString()
    worker = subprocess.run(
        [sys.executable, "-S", "-c", _WORKER], input=graph, env=os.environ | path, cwd=installed, capture_output=True
    )
    assert worker.stdout.decode().startswith(str(installed)), worker.stderr.decode()

    assert {records: export(records, f"{bucket}/w") for records in RECORDS} == jobs.output("local")
    assert Workspace.at(f"{bucket}/w").job_lease("detect").current() is None


def test_a_dry_run_commits_nothing(bucket, jobs, storm):
    posts = upload(f"{bucket}/posts.jsonl", jobs.file(storm[:9]))
    told = jobs.run(
        "detect", posts, "--workspace", f"{bucket}/w", *DATAFLOW, "--dry_run=true", "--sdk_container_image", IMAGE
    )
    assert "submits nothing" in told
    workspace = Workspace.at(f"{bucket}/w")
    assert (list(workspace.manifest().files()), workspace.job_lease("detect").current()) == ([], None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--runner=DataflowRunner", "needs --project and --region"),
        ("{dataflow}", "give --sdk_container_image"),
        ("{dataflow} --setup_file=absent.py", "--setup_file absent.py: no such file"),
        ("{dataflow} {image} --workspace=w", "w: Dataflow's workers cannot reach this machine's files"),
        ("{dataflow} {image} --temp_location=gs://absent/t", "there is no bucket absent; .*buckets create gs://absent"),
        ("--workspace=gs://absent/w", "there is no bucket absent"),
        ("--workspace=gs://No_Name/w", "'No_Name' is no bucket name"),
        ("--runner=DataflowRunner --project=tests --region=r {image}", "credentials; run `gcloud auth application-def"),
    ],
)
def test_what_is_missing_is_named_before_submission(bucket, jobs, storm, options, message):
    posts = upload(f"{bucket}/posts.jsonl", jobs.file(storm[:9]))
    options = options.format(dataflow=" ".join(DATAFLOW), image=f"--sdk_container_image={IMAGE}").split()
    with pytest.raises(SystemExit, match=message):
        jobs.run("detect", posts, f"--workspace={bucket}/w", *options)
    assert storage_for(bucket).list(bucket) == [posts]
