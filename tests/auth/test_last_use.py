"""State that release 0.1.0 wrote has no times of last use, so they are taken from its audit trail."""

import pytest

from foldergate.auth.tokens import newest_grants
from foldergate.auth.users import find_user
from tests.store.test_upgrade import released  # noqa: F401


@pytest.mark.both_stores
@pytest.mark.usefixtures("released")
def test_users_and_grants_of_the_release_keep_their_last_use(site):
    store = site.store()
    used = [grant for grant in newest_grants(store) if (grant.user_name, grant.client_id) == ("bob", "cli")]
    assert any(grant.used_at for grant in used)
    assert find_user(store, "bob").active_at == max(grant.used_at or 0 for grant in used)
