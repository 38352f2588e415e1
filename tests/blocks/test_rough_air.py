"""No frame is lost, and no preamble touched, in air that trips other receivers."""

import itertools

import numpy as np
import scipy.signal

import air
import bursts
from gnuradio import blocks, gr, gr_unittest, rffi
from rffi.simulate.radio import Radio

MODES = (6, 54, "mcs7-short", "vht7")


class RoughAir(gr_unittest.TestCase):
    def setUp(self):
        self.rng = np.random.default_rng(2)

    def check(self, *, each=None, whole=None, gap=400, lengths=(14, 100, 1500), modes=MODES):
        """Pass each burst through `each` and the noisy scene through `whole`; all must arrive."""
        psdus, sent = [], []
        for mode, length_bytes in itertools.product(modes, lengths):
            more_psdus, more_sent = air.traffic(self.rng, mode, length_bytes, 4)
            psdus += more_psdus
            sent += more_sent
        each = each or self.with_some_cfo
        samples, _ = air.line_up([each(b * np.exp(7j * self.rng.random())) for b in sent], gap)
        samples = air.noisy(self.rng, samples, 30)
        samples = whole(samples).astype(np.complex64) if whole else samples
        reception = air.receive(samples)
        assert reception.payloads == psdus
        assert len(reception.frames) == len(psdus)
        windows = samples[reception.frames["sample_index"][:, None] + np.arange(32, 320)]
        assert reception.frames["preamble"].tobytes() == windows.tobytes()
        return reception

    def with_some_cfo(self, burst):
        return air.shifted(burst, self.rng.uniform(-50e3, 50e3))

    def test_dc_above_the_signal(self):
        for cfo_hz in (0, -160e3, 230e3):
            self.check(each=lambda b, f=cfo_hz: air.shifted(b, f), whole=lambda x: x + 1.3 + 1.3j)

    def test_a_busy_neighbouring_channel_14_db_stronger(self):
        def at_60_ms_s(bursts, gap):
            return scipy.signal.resample_poly(
                air.line_up(bursts, gap)[0], 3, 1, window=("kaiser", 6)
            )

        psdus, sent = zip(*[air.traffic(self.rng, mode, 300, 5) for mode in MODES], strict=True)
        ours = at_60_ms_s([*itertools.chain(*sent)], 500)
        theirs = np.resize(at_60_ms_s(air.traffic(self.rng, 12, 400, 5)[1], 320), len(ours))
        for offset_hz in (-20e6, 20e6):
            wide = air.noisy(self.rng, ours + 5 * air.shifted(theirs, offset_hz / 3), 30)
            graph, sink = gr.top_block(), blocks.vector_sink_c()
            graph.connect(blocks.vector_source_c(wide), rffi.tuner(60e6), sink)
            graph.run()
            assert air.receive(sink.data()).payloads == [*itertools.chain(*psdus)]

    def test_tone(self):
        on_a_pilot, on_the_last_legacy_subcarrier, on_the_last_ht_one = 6.5625e6, 8.125e6, 8.75e6
        for tone_hz in (on_a_pilot, on_the_last_legacy_subcarrier, on_the_last_ht_one, -8e6, 9.5e6):
            with self.subTest(tone_hz):
                self.check(whole=lambda x, f=tone_hz: x + 0.316 * air.tone(len(x), f))

    def test_a_tone_at_each_edge(self):
        self.check(whole=lambda x: x + 0.632 * air.tone(len(x), 8.3e6).real, lengths=[500])

    def test_dc_and_tones_alone_wake_nothing(self):
        count = 1_000_000
        tones = air.tone(count, 1e6) + air.tone(count, 2.25e6)
        for interference in (np.ones(count), air.tone(count, 9e6), tones + 3):
            for snr_db in (0, 30, 200):
                reception = air.receive(air.noisy(self.rng, interference, snr_db))
                # Checking one costs as much as searching 2,000 samples.
                assert reception.counters["short_training_fields"] < count / 10_000
                assert len(reception.frames) == 0

    def test_any_scale(self):
        for scale in (1e-3, 1e-9, 3e4):
            self.check(whole=lambda x, s=scale: x * s)

    def test_nan_and_infinity_right_up_to_each_frame(self):
        self.check(each=lambda burst: np.r_[np.nan, np.nan, burst, np.inf, -np.inf, 1e38], gap=0)

    def test_no_gap(self):
        self.check(gap=0)

    def test_20_db_steps(self):
        gains = itertools.cycle([10, 1])
        self.check(each=lambda burst: self.with_some_cfo(burst) * next(gains), gap=40)

    def test_large_cfo_with_and_without_its_clock_error(self):
        for cfo_hz, ppm in itertools.product((230e3, -230e3), (0, 1)):

            def detune(burst, cfo_hz=cfo_hz, ppm=ppm * cfo_hz / 2412):
                # Whole multiples of 10,487 samples make the resampler's ratio exact.
                padded = np.pad(burst, (20, -(len(burst) + 40) % 10_487 + 20))
                return air.shifted(air.with_clock_error(padded, ppm), cfo_hz)

            reception = self.check(each=detune, lengths=[4095])
            np.testing.assert_allclose(reception.frames["cfo_hz"], cfo_hz, atol=500)

    def test_turn_on_transient(self):
        self.check(each=Radio(cfo_hz=-30e3, transient_hz=200e3).emit)

    def test_echo_stronger_than_the_first_path(self):
        for delay in (2, 5, 12):
            taps = np.r_[0.5, np.zeros(delay - 1), 1j]
            reception = self.check(each=lambda b, h=taps: np.convolve(b, h), modes=(6, 54, "mcs7"))
            assert reception.frames["sample_index"][0] == 400

    def test_ht_training_fields_open_no_frame_in_long_channels(self):
        psdus, sent = air.traffic(self.rng, "mcs2", 100, 1000)
        decay = np.exp(-np.arange(16) / 8)
        faded = [np.convolve(burst, air.noise(self.rng, 16, 0) * decay) for burst in sent]
        assert air.receive(air.noisy(self.rng, air.line_up(faded, 200)[0], 30)).payloads == psdus

    def test_a_lying_header_hides_nothing(self):
        liars = {
            "interrupted": bursts.with_signal(self.rng, length_bytes=4095, symbols=3),
            "bad_signal": bursts.with_signal(self.rng, flip=[17], symbols=3),
            "bad_ht_signal": bursts.with_ht_signal(self.rng, flip=[35]),
            "ht_multi_stream": bursts.with_ht_signal(self.rng, mcs=8, legacy_length=4095),
        }
        for outcome, liar in liars.items():
            _, (honest,) = air.traffic(self.rng, 54, 100, 1)
            samples, _ = air.line_up([liar, honest], 0)
            assert air.receive(air.noisy(self.rng, samples, 30)).outcomes == [outcome, "decoded"]

    def test_a_strong_frame_that_lands_anywhere_on_a_weak_one(self):
        scenes, psdus = [], []
        for offset in range(10, 1500, 17):
            _, (weak,) = air.traffic(self.rng, ("mcs0", 6)[offset % 2], 200, 1)
            (psdu,), (strong,) = air.traffic(self.rng, 24, 100, 1)
            scenes.append(0.1 * weak)
            scenes[-1][offset : offset + len(strong)] += self.with_some_cfo(strong)
            psdus.append(psdu)
        samples = air.noisy(self.rng, air.line_up(scenes, 400)[0], 40)
        assert air.receive(samples).payloads == psdus

    def test_frames_whose_short_symbols_a_squelch_cut_off(self):
        self.check(each=lambda burst: self.with_some_cfo(burst)[150:], gap=200)


class Sensitivity(gr_unittest.TestCase):
    def test_nine_frames_in_ten(self):
        rng = np.random.default_rng(3)
        for rate_mbps, snr_db in ((6, 1), (24, 9.5), (54, 18.5)):
            _, sent = air.traffic(rng, rate_mbps, 500, 100)
            samples, _ = air.line_up([air.shifted(b, rng.uniform(-1e5, 1e5)) for b in sent], 400)
            reception = air.receive(air.noisy(rng, samples, snr_db))
            assert len(reception.good) >= 90
            assert abs(np.median(reception.good["snr_db"]) - snr_db) < 0.5
            assert abs(np.median(reception.good["power_dbfs"])) < 0.5

    def test_timing_is_exact_at_12_db(self):
        rng = np.random.default_rng(4)
        _, sent = air.traffic(rng, 12, 28, 1500)
        samples, starts = air.line_up([air.shifted(b, rng.uniform(-2e5, 2e5)) for b in sent], 97)
        reception = air.receive(air.noisy(rng, samples, 12))
        np.testing.assert_array_equal(reception.good["sample_index"], starts)
