import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from eigendigit.models.metrics import Confusion, calibration_error, error_after_rejecting


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("bcd")), min_size=1))
@pytest.mark.filterwarnings("ignore:A single label")
def test_scores_match_scikit_learn(pairs):
    truth, predicted = np.array(pairs).T
    found = Confusion.of(truth, predicted)
    expected = metrics.precision_recall_fscore_support(truth, predicted, zero_division=0)
    np.testing.assert_allclose([found.precision, found.recall, found.f1, found.support], expected)
    np.testing.assert_array_equal(found.counts, metrics.confusion_matrix(truth, predicted))


def test_rejection_and_calibration_by_hand():
    right, confidence = np.array([True, False, True, False]), np.array([0.9, 0.9, 0.5, 0.3])
    assert error_after_rejecting(right, confidence, 0.25) == pytest.approx(1 / 3)
    assert calibration_error(right, confidence) == pytest.approx((0.8 + 0.5 + 0.3) / 4)
