from fumehood.model.sensed import DnsQuery, FileChange, Packet


def test_the_usual_network_tools_work_whether_or_not_the_machine_has_them(chamber):
    chamber.execute("sh", "-c", "echo hello | nc -w 1 a.test 7100; dig +short b.test; nslookup c.test")

    assert b"hello\n" in [one.data for one in chamber.seen if isinstance(one, Packet)]
    assert {one.name for one in chamber.seen if isinstance(one, DnsQuery)} >= {"a.test", "b.test", "c.test"}


def test_a_cron_table_shows_in_the_file_diff(chamber):
    chamber.execute("sh", "-c", "echo '@daily true' | crontab -")
    assert [one.after for one in chamber.seen if isinstance(one, FileChange)] == [b"@daily true\n"]
