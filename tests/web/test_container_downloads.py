from tests.support.samples import make_zip
from tests.support.site import ALLOW_ALL


def test_an_archive_is_not_downloaded_whole_by_somebody_whom_a_member_is_kept_from(site):
    site.write({"pack.zip": make_zip({"menu.txt": "soup", "payroll/a.txt": "pay"}), "app.zip": make_zip({".env": "x"})})
    server = site.configure(ALLOW_ALL + '[[rules]]\nwho = ["bob"]\ndeny = ["read"]\npaths = ["**/payroll"]').serve()

    def download(user, path):
        return server.client(user).http.get(f"{server.base_url}/files/{path}?download=1")

    assert download("carol", "pack.zip").content == (site.root / "pack.zip").read_bytes()
    assert download("bob", "pack.zip/menu.txt").text == "soup"
    for user, path in [("bob", "pack.zip"), ("carol", "app.zip")]:
        response = download(user, path)
        assert response.is_client_error and "one by one" in response.text
