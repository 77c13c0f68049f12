import importlib

import pytest


@pytest.fixture
def setup_env(repository, tmp_path, monkeypatch):
    """The script, on a machine whose PATH is one empty folder."""
    monkeypatch.syspath_prepend(repository / "scripts")
    monkeypatch.setenv("PATH", str(tmp_path))
    return importlib.import_module("setup_env")


def stand_in(folder, name):
    (folder / name).write_text(f'#!/bin/sh\necho {name} "$@" >> "{folder}/calls"\n')
    (folder / name).chmod(0o755)


def test_without_apt_all_that_is_missing_is_listed_with_its_remedy(setup_env):
    with pytest.raises(SystemExit) as stop:
        setup_env.install_system_packages(setup_env.TO_RUN)
    assert "Arm GNU Toolchain" in str(stop.value)
    assert "install QEMU" in str(stop.value)


def test_a_user_installs_through_sudo_and_is_told_what(setup_env, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    for name in ("apt-get", "sudo", "qemu-system-arm"):
        stand_in(tmp_path, name)
    setup_env.install_system_packages(setup_env.TO_RUN)
    packages = "gcc-arm-none-eabi libnewlib-arm-none-eabi libstdc++-arm-none-eabi-newlib"
    update, install = (tmp_path / "calls").read_text().splitlines()
    assert update.endswith("apt-get -qq update")
    assert install.startswith("sudo ")
    assert install.endswith(f"install --yes --no-install-recommends {packages}")
    assert packages in capsys.readouterr().out
