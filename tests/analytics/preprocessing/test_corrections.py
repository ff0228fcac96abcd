import numpy as np
import pytest
from numpy.testing import assert_allclose

from analytics import InputError, Spectra
from analytics.preprocessing.autoscale import Autoscale
from analytics.preprocessing.chain import Chain
from analytics.preprocessing.savgol import SavitzkyGolay
from tests.analytics.preprocessing.test_steps import fitted
from tests.reference_data import reference, reference_spectra
from tests.simulation import bands, mixtures


def treated(step, spectra):
    return fitted([step], spectra)[1]


@pytest.mark.parametrize(
    ("key", "step", "per_index"),
    [
        ("emsc_degree2", {"kind": "emsc"}, 1),
        ("gap_segment_d1_gap5_seg3", {"kind": "gap_segment"}, 2),
        ("gap_segment_d2_gap5_seg3", {"kind": "gap_segment", "derivative": 2}, 4),
    ],
)
def test_agrees_with_r(key, step, per_index):
    expected = reference("preprocessing")[key]["values"]
    values = treated(step, reference_spectra("gasoline")[:50]).values
    assert_allclose(values[: len(expected)] * per_index, expected, 0, 1e-10)


def test_baseline_agrees_with_the_reference():
    spectrum = reference_spectra("gasoline")[:1]
    baseline = spectrum.values - treated({"kind": "baseline"}, spectrum).values
    assert_allclose(baseline[0], reference("baseline")["asls_baseline"], 0, 1e-7)


def test_baseline_leaves_the_peak():
    peak = np.exp(-0.5 * ((np.arange(300) - 150) / 4) ** 2)
    found = treated({"kind": "baseline"}, Spectra([peak + np.linspace(5, 9, 300)]))
    assert_allclose(found.values[0], peak, 0, 0.02)


def test_emsc_removes_a_multiple_and_a_polynomial():
    place, shape = np.linspace(-1, 1, 50), bands(50).sum(axis=0)
    found = treated({"kind": "emsc"}, Spectra([shape, 3 * shape + 2 - place + place**2])).values
    assert_allclose(found[0], found[1])


@pytest.mark.parametrize("derivative", [1, 2])
def test_gap_segment_is_exact_on_an_uneven_broken_axis(derivative):
    axis = np.cumsum(np.resize([1.0, 2.0, 1.5], 60)) + 100 * (np.arange(60) >= 30)
    step = {"kind": "gap_segment", "derivative": derivative}
    found = treated(step, Spectra([axis**derivative + 50 * (axis > 100)], axis))
    assert_allclose(found.values, derivative)
    with pytest.raises(InputError, match="wider than the stretch"):
        treated(step | {"gap": 31}, Spectra([axis], axis))


@pytest.mark.parametrize(("norm", "size"), [("length", 5), ("area", 7), ("maximum", 4)])
def test_normalising(norm, size):
    step, spectra = {"kind": "normalise", "norm": norm}, mixtures(3, 10)
    assert_allclose(treated(step, Spectra([[3, -4]])).values, [[3 / size, -4 / size]])
    chain, _ = fitted([step], spectra)
    moved = chain.apply(Spectra(spectra.values + 1e-7 * np.arange(10), spectra.axis)).values
    expected = (moved - chain.apply(spectra).values).sum(axis=1) / 1e-7
    assert_allclose(
        chain.pull_back(np.ones((3, 10)), spectra) @ np.arange(10), expected, 1e-4, 1e-7
    )


@pytest.mark.parametrize("noise", [0, 0.002])
def test_despiking_removes_spikes_and_keeps_sharp_peaks_and_slopes(noise):
    points = np.arange(200)
    clean = np.exp(-0.5 * ((points - 60) / 1.7) ** 2) + 0.05 * np.maximum(points - 180, 0)
    clean += noise * np.random.default_rng(0).standard_normal(200)
    spiked = clean.copy()
    spiked[[0, 100, 140, 141]] += [0.5, 0.3, 2, 1]
    found = treated({"kind": "despike"}, Spectra([clean, spiked])).values
    assert_allclose(found[0], clean)
    assert_allclose(found[1], clean, 0, 0.01)


def test_autoscaling_does_not_blow_up_what_a_derivative_leaves_of_a_padded_end():
    spectra = mixtures(10, 60)
    spectra.values[:, 40:] = spectra.values[:, 40:41]
    _, scaled = Chain().extended([SavitzkyGolay(derivative=1), Autoscale()], spectra)
    assert not scaled.values[:, 45:].any()
    assert_allclose(scaled.values[:, :45].std(axis=0, ddof=1), 1)
