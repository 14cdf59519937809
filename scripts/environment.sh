# Sourced by `run` and `test`. It goes to the project's root and offers `install_into_venv`.
cd "$(dirname "$0")/.."

# Make sure that .venv holds the requirement $2. The stamp $1 makes that instant the next time.
install_into_venv() {
    local stamp=".venv/installed-$1"
    [ "$stamp" -nt pyproject.toml ] && return
    echo "Installing into .venv; this happens once." >&2
    [ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --editable "$2"
    touch "$stamp"
}
