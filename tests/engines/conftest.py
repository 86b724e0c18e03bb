"""One Flink cluster, one Kafka broker and one Pub/Sub emulator for all the tests that need them."""

import os
import re
import signal
import subprocess
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from slipwatch.pipelines.flink import jars
from slipwatch.pipelines.flink.rest import Master
from tests.jobs import exercise
from tests.servers import eventually, free_port, missing, program, running

SMALL_JVM = ("-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests of Java's servers run in one process, and share them."""
    for item in items:
        if {"flink", "broker"} & set(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.xdist_group("java"))
            item.add_marker(pytest.mark.deployment)


@pytest.fixture(scope="session")
def storm():
    return exercise("storm")


@pytest.fixture(scope="session")
def java():
    program("mvn", "`apt install maven`")
    return program("java", "`apt install default-jre-headless`")


@dataclass
class Cluster:
    master: Master
    log: Path

    @property
    def options(self):
        return "--runner", "FlinkRunner", "--flink_master", self.master.url

    def get(self, path):
        return self.master.call("GET", path)

    def latest_job(self):
        return max(self.get("jobs/overview")["jobs"], key=lambda job: job["start-time"])["jid"]

    def listening(self):
        """The addresses on which the cluster's Java processes listen."""
        pids = re.findall(r"process (\d+)", self.log.read_text())
        sockets = [one for one in psutil.net_connections("tcp") if str(one.pid) in pids]
        return {(one.laddr.ip, one.laddr.port) for one in sockets if one.status == psutil.CONN_LISTEN}

    def kill_task_managers(self):
        """All of them, since any one may hold no state."""
        pids = dict(re.findall(r"(task-manager-\d+) .*process (\d+)", self.log.read_text()))
        for pid in pids.values():
            os.kill(int(pid), signal.SIGKILL)


@pytest.fixture(scope="session")
def flink(java, tmp_path_factory):
    port, log = free_port(), tmp_path_factory.mktemp("flink") / "log"
    with running([sys.executable, "-m", "slipwatch", "cluster", "--port", port, "--memory", 384], log) as command:
        eventually(lambda: command.poll() is not None or "Flink is ready" in log.read_text(), "Flink", 600)
        assert command.poll() is None, log.read_text()
        yield Cluster(Master.at(f"127.0.0.1:{port}"), log)
        command.terminate()
        assert command.wait() == 0


class Broker:
    def __init__(self, address):
        from confluent_kafka import Producer
        from confluent_kafka.admin import AdminClient

        self.address = address
        self._admin, self._producer = (kind({"bootstrap.servers": address}) for kind in (AdminClient, Producer))

    def deny_groups(self):
        """Leaves clients the rights that the manual names, which are for topics alone."""
        from confluent_kafka import admin

        group = admin.ResourceType.GROUP, "*", admin.ResourcePatternType.LITERAL
        rule = admin.AclBinding(*group, "User:*", "*", admin.AclOperation.ALL, admin.AclPermissionType.DENY)
        self._admin.create_acls([rule])[rule].result()
        return self

    def topic(self, partitions=1):
        """The URL of a new one."""
        from confluent_kafka.admin import NewTopic

        name = uuid.uuid4().hex
        self._admin.create_topics([NewTopic(name, partitions)])[name].result()
        return f"kafka://{self.address}/{name}"

    def delete_before(self, url, offset):
        from confluent_kafka import TopicPartition

        (done,) = self._admin.delete_records([TopicPartition(url.rpartition("/")[2], 0, offset)]).values()
        done.result()

    def send(self, url, messages, **details):
        for message in messages:
            self._producer.produce(url.rpartition("/")[2], message, **details)
        assert self._producer.flush(120) == 0


@pytest.fixture(scope="session")
def broker(java, tmp_path_factory):
    folder, port, controller = tmp_path_factory.mktemp("kafka"), free_port(), free_port()
    settings = folder / "server.properties"
    settings.write_text(f"""
        process.roles=broker,controller
        node.id=1
        controller.quorum.voters=1@127.0.0.1:{controller}
        controller.listener.names=CONTROLLER
        listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}
        advertised.listeners=PLAINTEXT://127.0.0.1:{port}
        log.dirs={folder}/data
        log.retention.ms=-1
        log.cleaner.dedupe.buffer.size=2097152
        offsets.topic.replication.factor=1
        offsets.topic.num.partitions=1
        auto.create.topics.enable=false
        authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
        allow.everyone.if.no.acl.found=true
    """)
    kafka = [java, *SMALL_JVM, "-cp", os.pathsep.join(map(str, jars.fetch(Path(__file__).with_name("kafka.xml"))))]
    formatting = ["kafka.tools.StorageTool", "format", "--cluster-id", "c2xpcHdhdGNoLXRlc3RzMA", "--config", settings]
    subprocess.run([*kafka, *formatting], check=True, capture_output=True)
    with running([*kafka, "kafka.Kafka", settings], folder / "log", port):
        yield Broker(f"127.0.0.1:{port}").deny_groups()


@pytest.fixture(scope="module")
def pubsub_emulator(tmp_path_factory):
    """Started without gcloud, which would look for a metadata server."""
    advice = "Google's Pub/Sub emulator, from `gcloud components install pubsub-emulator`"
    emulator = Path(program("gcloud", advice)).resolve().parents[1] / "platform/pubsub-emulator/lib"
    jar, port = next(emulator.glob("*.jar"), None) or missing(advice), free_port()
    command = [program("java", advice), *SMALL_JVM, "-jar", jar, "--host=127.0.0.1", f"--port={port}"]
    with running(command, tmp_path_factory.mktemp("pubsub") / "log", port), pytest.MonkeyPatch.context() as patch:
        patch.setenv("PUBSUB_EMULATOR_HOST", f"127.0.0.1:{port}")
        yield


@pytest.fixture
def subscribe(pubsub_emulator):
    """Makes a topic and a subscription. Gives the subscription's URL, and a function that publishes."""
    from google.cloud.pubsub_v1 import PublisherClient, SubscriberClient

    def make(retains=True):
        name, publisher = f"s{uuid.uuid4().hex}", PublisherClient()
        topic = publisher.create_topic(name=f"projects/tests-project/topics/{name}").name
        with SubscriberClient() as subscriber:
            path = f"projects/tests-project/subscriptions/{name}"
            subscriber.create_subscription({"name": path, "topic": topic, "retain_acked_messages": retains})
        return f"pubsub://tests-project/{name}", lambda messages: [
            f.result() for f in [publisher.publish(topic, m) for m in messages]
        ]

    return make
