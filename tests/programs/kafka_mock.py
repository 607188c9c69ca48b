"""The mock cluster of the system's librdkafka, for errors and delays on demand. It runs in this process."""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_int16, c_size_t, c_void_p
from functools import cache

PRODUCE, FETCH, LIST_OFFSETS, METADATA, API_VERSIONS, INIT_PRODUCER_ID = 0, 1, 2, 3, 18, 22
SIGNATURES = {
    "conf_new": (c_void_p,),
    "conf_set": (c_int, c_void_p, c_char_p, c_char_p, c_char_p, c_size_t),
    "new": (c_void_p, c_int, c_void_p, c_char_p, c_size_t),
    "destroy": (None, c_void_p),
    "err2str": (c_char_p, c_int),
    "mock_cluster_new": (c_void_p, c_void_p, c_int),
    "mock_cluster_destroy": (None, c_void_p),
    "mock_cluster_bootstraps": (c_char_p, c_void_p),
    "mock_topic_create": (c_int, c_void_p, c_char_p, c_int, c_int),
    "mock_topic_set_error": (None, c_void_p, c_char_p, c_int),
    "mock_push_request_errors_array": (None, c_void_p, c_int16, c_size_t, POINTER(c_int)),
    "mock_clear_request_errors": (None, c_void_p, c_int16),
    "mock_broker_push_request_error_rtts": (c_int, c_void_p, c_int, c_int16, c_size_t),
    "mock_broker_set_rtt": (c_int, c_void_p, c_int, c_int),
    "mock_broker_set_down": (c_int, c_void_p, c_int),
    "mock_broker_set_up": (c_int, c_void_p, c_int),
    "mock_partition_set_leader": (c_int, c_void_p, c_char_p, c_int, c_int),
}


@cache
def library():
    loaded = ctypes.CDLL("librdkafka.so.1")
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(loaded, f"rd_kafka_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


class MockCluster:
    """Brokers are numbered from 1, and errors are the codes of confluent_kafka.KafkaError.

    It has no requests that create or describe topics, makes any topic that a client names, with four partitions, and
    keeps only the last 5 MB or 100,000 batches of a partition.
    """

    def __init__(self, count=1):
        self.ids = range(1, count + 1)
        settings = library().rd_kafka_conf_new()
        # The handle only hosts the cluster, and would warn that it has no brokers.
        library().rd_kafka_conf_set(settings, b"log_level", b"3", None, 0)
        self.handle = library().rd_kafka_new(0, settings, None, 0)
        self.cluster = library().rd_kafka_mock_cluster_new(self.handle, count)
        assert self.cluster
        self.address = library().rd_kafka_mock_cluster_bootstraps(self.cluster).decode()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def _call(self, name, *arguments):
        assert self.cluster, "it has been stopped"
        error = getattr(library(), f"rd_kafka_mock_{name}")(self.cluster, *arguments)
        assert not error, library().rd_kafka_err2str(error).decode()

    def _each(self, broker):
        return self.ids if broker is None else [broker]

    def create_topic(self, topic, partitions=1):
        self._call("topic_create", topic.encode(), partitions, len(self.ids))

    def set_topic_error(self, topic, error):
        """In the topic's metadata, until it is set to 0."""
        self._call("topic_set_error", topic.encode(), error)

    def push_errors(self, request, *errors):
        """The next requests of that kind get these errors, one each. _TRANSPORT closes the connection."""
        self._call("push_request_errors_array", request, len(errors), (c_int * len(errors))(*errors))

    def clear_errors(self, request):
        self._call("clear_request_errors", request)

    def delay_next(self, request, milliseconds, broker=1, error=0):
        """Without an error, the request takes effect at once, and only its response is late."""
        self._call("broker_push_request_error_rtts", broker, request, 1, c_int(error), c_int(milliseconds))

    def set_rtt(self, milliseconds, broker=None):
        for id in self._each(broker):
            self._call("broker_set_rtt", id, milliseconds)

    def set_down(self, broker=None):
        for id in self._each(broker):
            self._call("broker_set_down", id)

    def set_up(self, broker=None):
        for id in self._each(broker):
            self._call("broker_set_up", id)

    def set_leader(self, topic, broker, partition=0):
        self._call("partition_set_leader", topic.encode(), partition, broker)

    def stop(self):
        if self.cluster:
            self._call("cluster_destroy")
            library().rd_kafka_destroy(self.handle)
            self.cluster = None
