"""Runs a two-node Ray cluster on 127.0.0.1, prints its address, and obeys lines on standard input."""

import sys

from ray._private.node import Node
from ray.cluster_utils import Cluster

# Even with the dashboard and usage reports off, this server asks cloud metadata addresses where it is.
Node.start_api_server = lambda *args, **kwargs: None

NODE = {"num_cpus": 1, "num_gpus": 0, "node_ip_address": "127.0.0.1", "object_store_memory": 80 * 2**20}
cluster = Cluster(initialize_head=True, head_node_args={**NODE, "include_dashboard": False})
try:
    worker = cluster.add_node(**NODE)
    print(cluster.address, flush=True)
    for _ in sys.stdin:
        cluster.remove_node(worker, allow_graceful=False)
finally:
    cluster.shutdown()
