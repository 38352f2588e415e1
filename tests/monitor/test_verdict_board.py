import pytest

from captures import wait_until
from gnuradio import blocks, gr, rffi
from rffi.simulate import Campaign, Role, Traffic, write_recording


def test_the_board_shows_verdicts_and_an_evil_twin(network, network_model, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    widgets = pytest.importorskip("PyQt5.QtWidgets")
    application = widgets.QApplication.instance() or widgets.QApplication([])
    campaign = Campaign(network, 10, 1, devices=range(8), roles={8: Role.evil_twin(3)})
    write_recording("air.cf32", campaign, Traffic(["12"], frame_types=["beacon"]))

    graph, board = gr.top_block(), rffi.verdict_board()
    identifier = rffi.identifier(network_model)
    source = blocks.file_source(gr.sizeof_gr_complex, "air.cf32", True)
    graph.connect(source, rffi.receiver(center_frequency_hz=2437e6), identifier)
    for port in ("verdicts", "alerts"):
        graph.msg_connect(identifier, port, board, port)
    graph.start()
    try:
        wait_until(lambda: application.processEvents() or board.alerts.toPlainText())
    finally:
        graph.stop()
        graph.wait()
    board.refresh()
    assert (
        f'evil twin: {network.address(8)} announces "{network.ssid(3)}"'
        in board.alerts.toPlainText()
    )
    assert board.table.rowCount() == 9
    assert [board.table.item(8, column).text() for column in (0, 1)] == [network.address(8), "0"]
