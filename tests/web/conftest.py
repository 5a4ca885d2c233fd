import io
import json
from contextlib import closing

import pytest

from eigendigit.review.workspace import Workspace
from eigendigit.web.server import create_app


@pytest.fixture
def client(tmp_path):
    """The application, called without a socket. `upload` gives the pages of a file."""
    with closing(Workspace(tmp_path / "work")) as workspace:
        client = create_app(workspace).test_client()

        def upload(path, name=None, **options):
            file = io.BytesIO(path.read_bytes()), name or path.name
            lines = client.post("/api/files", data={"file": file, **options}).text.splitlines()
            return [json.loads(line)["page"] for line in lines]

        client.upload = upload
        yield client
