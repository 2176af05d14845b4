import pytest

from fumehood.syntax.hosts import host_of_address, hosts_in, is_host_name, is_loopback, is_this_machine


@pytest.mark.parametrize(
    "address", ["https://me:pw@Shop.test:8443/a?b", "//shop.test/:_authToken", "git@shop.test:a/b.git", "shop.test"]
)
def test_the_host_of_an_address(address):
    assert host_of_address(address) == "shop.test"


def test_hosts_in_settings():
    text = "url = https://me@A.test/x\npush = git@b.test:x\nproxy = c.test:80\nagain = https://a.test"
    assert hosts_in(text) == ["a.test", "b.test", "c.test"]


@pytest.mark.parametrize(
    ("name", "expected"), [("shop.co.uk", True), ("db.internal", True), ("192.0.2.1", True), ("a.nosuchending", False)]
)
def test_host_names(name, expected):
    assert is_host_name(name) is expected


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "127.8.0.1", "::1", "[::1]", "::ffff:127.0.0.1"])
def test_loopback(host):
    assert is_loopback(host)
    assert is_this_machine(host)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "::ffff:0.0.0.0"])
def test_no_address_means_this_machine(host):
    assert is_this_machine(host)
    assert not is_loopback(host)


@pytest.mark.parametrize("host", ["", "127.0.0.1.shop.test", "localhost.shop.test", "[localhost]", "192.0.2.1"])
def test_elsewhere(host):
    assert not is_this_machine(host)
