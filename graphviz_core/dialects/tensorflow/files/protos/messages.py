"""TensorFlow's message classes, in a private pool so that they cannot clash with TensorFlow's own."""

from functools import cache
from importlib.resources import files
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Proto: TypeAlias = Any  # the classes are made at run time, so their fields have no static types


@cache
def message_class(name: str) -> Any:
    """For example `message_class("GraphDef")`."""
    return message_factory.GetMessageClass(pool().FindMessageTypeByName(f"tensorflow.{name}"))


@cache
def pool() -> Any:
    descriptors = (files(__package__) / "data" / "tensorflow_protos.binpb").read_bytes()
    private = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(descriptors).file:
        private.Add(file)
    private.Add(_encoded_attrs())
    return private


def _encoded_attrs() -> descriptor_pb2.FileDescriptorProto:
    """Messages of our own. Parsed as these, a NodeDef or a GraphDef gives the bytes of each attribute."""
    file = descriptor_pb2.FileDescriptorProto(name="encoded_attrs.proto", package="tensorflow")
    node, graph = file.message_type.add(name="EncodedAttrs"), file.message_type.add(name="EncodedGraph")
    node.field.add(name="attr", number=5, label="LABEL_REPEATED", type="TYPE_BYTES")
    graph.field.add(name="node", number=1, label="LABEL_REPEATED", type="TYPE_MESSAGE", type_name=node.name)
    return file
