"""Companion's idea of each receiver block's ports must be the block's own."""

from pathlib import Path

import yaml

from gnuradio import gr_unittest, rffi

DEFINITIONS = Path(__file__).parents[2] / "grc"
ITEM_BYTES = {"complex": 8, "byte": 1}
BLOCKS = ("sync_short", "sync_long", "frame_equalizer", "frame_decoder", "preamble_tap", "receiver")
WITH_ALL_PORTS = {name: {"wide_rate_hz": 80e6} for name in ("frame_equalizer", "receiver")}


def declared_sizes(ports):
    streams = [port for port in ports if port["domain"] == "stream"]
    return [ITEM_BYTES[port["dtype"]] * port.get("vlen", 1) for port in streams]


def actual_sizes(signature):
    return [signature.sizeof_stream_item(port) for port in range(signature.max_streams())]


class Definitions(gr_unittest.TestCase):
    def test_port_sizes(self):
        for name in BLOCKS:
            with self.subTest(name):
                definition = yaml.safe_load((DEFINITIONS / f"rffi_{name}.block.yml").read_text())
                block = getattr(rffi, name)(**WITH_ALL_PORTS.get(name, {}))
                assert declared_sizes(definition["inputs"]) == actual_sizes(block.input_signature())
                assert declared_sizes(definition["outputs"]) == actual_sizes(
                    block.output_signature()
                )
