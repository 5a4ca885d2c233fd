import numpy as np
import onnx
import onnxruntime
import pytest
from scipy import ndimage
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import eigendigit as ed
from eigendigit.models.onnx.classifiers import to_onnx
from eigendigit.models.store import load_classifier


def run(content, images):
    onnx.checker.check_model(onnx.load_from_string(content), full_check=True)
    session = onnxruntime.InferenceSession(content)
    parts = (images[i : i + 500].astype(np.float32) for i in range(0, len(images), 500))
    answers = [session.run(["label", "probabilities"], {"images": part}) for part in parts]
    return [np.concatenate(column) for column in zip(*answers, strict=True)]


def test_every_kind_exports_in_standard_operators(fitted, digits, tmp_path):
    ed.save(fitted, tmp_path / "m")
    model = load_classifier(tmp_path / "m")[0]
    content, images = to_onnx(model), np.vstack([digits[0][:300], np.zeros((1, 8, 8))])
    assert {node.domain for node in onnx.load_from_string(content).graph.node} == {""}
    labels, chances = run(content, images)
    assert (labels == model.predict(images))[:-1].all()
    assert np.quantile(np.abs(chances - model.predict_proba(images)).max(axis=1), 0.99) < 0.005
    assert np.isfinite(chances).all()


@pytest.mark.parametrize(
    "model", [ed.SubspaceClassifier(), ed.LeastSquaresClassifier(0), ed.DigitClassifier()], ids=repr
)
def test_mnist_predictions_agree(model, public):
    images, labels = public("mnist", "train")
    model, test = model.fit(images[:3000], labels[:3000]), public("mnist", "test")[0]
    assert (run(to_onnx(model.model_), test)[0] == model.predict(test)).mean() >= 0.9995


def test_large_dark_on_light_images_agree(digits):
    model = ed.DigitClassifier().fit(digits[0][:60], digits[1][:60]).model_
    images = 200 - ndimage.zoom(
        np.pad(digits[0][:100], ((0, 0), (2, 2), (1, 4))), (1, 13, 11), float
    )
    gaps = np.abs(run(to_onnx(model), images)[1] - model.predict_proba(images)).max(axis=1)
    assert np.quantile(gaps, 0.97) < 0.005


@pytest.mark.parametrize("plain", [True, False])
def test_scikit_learns_steps_export(digits, tmp_path, plain):
    x, y = digits[0][:300].reshape(-1, 64), digits[1][:300]
    steps = StandardScaler(with_mean=plain), PCA(20, whiten=not plain), ed.LeastSquaresClassifier()
    pipeline = make_pipeline(*steps).fit(x, y)
    ed.save(pipeline, tmp_path / "m")
    chances = run(to_onnx(load_classifier(tmp_path / "m")[0]), digits[0][:300])[1]
    np.testing.assert_allclose(chances, pipeline.predict_proba(x), atol=1e-4)
