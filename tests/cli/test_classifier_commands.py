import csv
import json
import os
import resource
import signal
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from PIL import Image
from sklearn.datasets import dump_svmlight_file

import eigendigit as ed
from eigendigit.base.outputs import check_output
from eigendigit.cli.outputs import CLASSIFIER
from eigendigit.study.material import gather


@pytest.fixture(scope="module")
def model(command, tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "m.safetensors"
    command("train", "digits", "-o", path, "--method", "subspace", "--class-ranks", "1=4")
    return path


def accuracy(command, model, source):
    return json.loads(command("evaluate", model, source, "--json").stdout)["accuracy"]


def test_the_main_job(command, shared_data, tmp_path):
    command("train", shared_data / "mnist", "-o", tmp_path / "m")
    assert accuracy(command, tmp_path / "m", shared_data / "mnist") >= 0.994


def test_the_model_keeps_its_scaling(command, shared_data, tmp_path):
    source, flags = shared_data / "zipdata", "--method subspace --rank 18 --scale minmax"
    command("train", source, "-o", tmp_path / "m", *flags.split())
    assert accuracy(command, tmp_path / "m", source) == 1891 / 2007


def test_a_libsvm_test_file_counts_like_the_training_file(command, digits, tmp_path):
    x, y = digits[0].reshape(-1, 64) / 1, digits[1]
    many, few, model = (str(tmp_path / name) for name in ("a.svm", "b.svm", "m"))
    dump_svmlight_file(x[:300], y[:300], many, zero_based=True)
    dump_svmlight_file(x[:3], y[:3], few, zero_based=True)
    command("train", many, "-o", model, "--method", "subspace")
    done = command("evaluate", model, few, "--json")
    assert json.loads(done.stdout)["accuracy"] == 1
    assert "from 0, like those of the training file" in done.stderr
    with pytest.warns(UserWarning, match="from 0, like those of the training file"):
        assert (gather(many, few).test.images == digits[0][:3]).all()
    with pytest.warns(UserWarning) as notices:  # noqa: PT030
        gather(few, many)
    assert "counts from 0, but the training file was read as counting from 1" in str(
        notices[-1].message
    )


def test_one_digit_against_the_rest(command, public, tmp_path):
    x, y = public("mnist", "test")
    source = tmp_path / "course.npz"
    np.savez(source, x_train=x[:7000], y_train=y[:7000], x_test=x[7000:], y_test=y[7000:])
    flags = "--method least-squares --alpha 0 --positive 0"
    command("train", source, "-o", tmp_path / "m", *flags.split())
    done = command("evaluate", tmp_path / "m", source, "--json")
    report = json.loads(done.stdout)
    assert (report["confusion"][0][1], report["confusion"][1][0]) == (27, 11)
    assert "trained on this data" not in done.stderr


@pytest.mark.parametrize("method", ["random-features", "kernel"])
def test_a_cluster_and_the_library_give_the_same_model(command, cluster, method, digits, tmp_path):
    flags = "--method", method, "--n-components", 40, "--scale", "minmax"
    command("train", "digits", "-o", tmp_path / "here", *flags)
    command("train", "digits", "-o", tmp_path / "there", *flags, "--scheduler", cluster)
    x = digits[0].reshape(-1, 64)
    here, there = (ed.load(tmp_path / name).predict(x) for name in ("here", "there"))
    assert (here == there).all()
    assert (here == digits[1]).mean() > 0.95


def test_evaluate_reports_and_warns_about_training_data(command, model):
    done = command("evaluate", model, "digits")
    assert all(part in done.stdout for part in ("precision", "true \\ predicted", "rejected"))
    assert "trained on this data" in done.stderr


def test_predict_and_export_agree_with_the_library(command, model, digits, tmp_path):
    command("predict", model, "digits", "-o", tmp_path / "p.csv")
    command("export", model, "-o", tmp_path / "m.onnx")
    rows = list(csv.DictReader((tmp_path / "p.csv").read_text().splitlines()))
    chances = ed.load(model).predict_proba(digits[0])
    assert [int(row["label"]) for row in rows] == chances.argmax(axis=1).tolist()
    assert [float(row["confidence"]) for row in rows] == pytest.approx(
        chances.max(axis=1), abs=1e-4
    )
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    [labels] = session.run(["label"], {"images": digits[0].astype(np.float32)})
    assert (labels == chances.argmax(axis=1)).all()


def test_predicting_does_not_import_scikit_learn(model, digits, tmp_path):
    np.save(tmp_path / "x.npy", digits[0])
    line = [
        sys.executable,
        "-Ximporttime",
        "-m",
        "eigendigit",
        "predict",
        model,
        tmp_path / "x.npy",
    ]
    imports = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    assert "eigendigit.models.subspace" in imports
    assert "sklearn" not in imports


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train digits -o m --rank 3", "--rank is for --method subspace"),
        ("train digits -o m --method subspace --rank 0", "at least 1"),
        ("train digits -o m --method least-squares --alpha much", "a number or auto"),
        ("train data.npz -o m --positive 11", "No image has the label 11"),
        ("train data.npz -o m --method random-features --n-components 3000000000", "would need"),
        ("train data.npz -o new.npz", "writes a .safetensors file"),
        ("train data.npz -o data.npz", "writes a .safetensors file"),
        ("predict MODEL data.npz -o MODEL", "writes CSV"),
        ("evaluate MODEL data.npz", "trained on 64 values a sample, and this data has 81"),
        ("evaluate data.npz digits", "not a model file"),
    ],
)
def test_mistakes_get_one_clear_error(command, model, tmp_path, line, message):
    images = np.random.default_rng(0).random((20, 9, 9))
    np.savez(tmp_path / "data.npz", images=images, labels=np.arange(20) % 2)
    done = command(*line.replace("MODEL", str(model)).split(), fails=True, cwd=tmp_path)
    assert message in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["data.npz"]


def test_pictures_of_any_size_are_fitted_to_a_textbook_model(command, model, digits, tmp_path):
    Image.fromarray(np.kron(digits[0][7], np.ones((5, 5), np.uint8))).save(tmp_path / "a.png")
    assert "a.png,7," in command("predict", model, tmp_path / "a.png").stdout


def test_an_input_is_never_written_over(command, model, tmp_path):
    source = tmp_path / "data"
    np.savetxt(source, np.column_stack([[0, 1], np.eye(2, 64)]), "%d")
    before = source.read_bytes()
    for line in (("train", source), ("predict", model, source)):
        assert (
            "also an input"
            in command(*line, "-o", source, "--label-column", "first", fails=True).stderr
        )
    assert source.read_bytes() == before


def test_a_full_disk_leaves_the_earlier_model(command, tmp_path):
    (tmp_path / "m").write_text("earlier")

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    flags = "-o", tmp_path / "m", "--method", "subspace", "--force"
    done = command("train", "digits", *flags, fails=True, preexec_fn=little_room)
    assert "File too large" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_kill_while_writing_leaves_the_earlier_model(tmp_path):
    (tmp_path / "m").write_text("earlier")
    script = (
        "import os; from eigendigit.cli.app import main;"
        "os.fsync = lambda _: os.kill(os.getpid(), 9); main()"
    )
    line = [sys.executable, "-c", script, "train", "digits", "-o", "m", "--method", "subspace"]
    line.append("--force")
    assert subprocess.run(line, cwd=tmp_path, check=False).returncode == -signal.SIGKILL
    assert (tmp_path / "m").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2
    check_output(tmp_path / "m", CLASSIFIER, force=True)  # as the next run begins
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_odd_labels_print_on_any_console(command, digits, tmp_path):
    names = np.array(["七", "a\x1b[2Jb"])
    np.savez(tmp_path / "a.npz", images=digits[0][:40], labels=names[np.arange(40) % 2])
    console = os.environ | {"PYTHONIOENCODING": "cp1252"}
    options = {"cwd": tmp_path, "env": console, "encoding": "cp1252"}
    command("train", "a.npz", "-o", "m", "--method", "least-squares", **options)
    for name in ("evaluate", "predict"):
        shown = command(name, "m", "a.npz", **options).stdout
        assert r"\u4e03" in shown
        assert r"a\x1b[2Jb" in shown


def test_names_that_are_not_utf8_are_spelled_out_where_they_enter(digits, tmp_path):
    for number, name in enumerate([b"caf\xe9", b"tea"]):
        (folder := tmp_path / os.fsdecode(name)).mkdir()
        Image.fromarray(digits[0][number]).save(folder / "a.png")
    assert set(ed.load_dataset(tmp_path).labels) == {r"caf\udce9", "tea"}
