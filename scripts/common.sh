# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the project's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

step() {
  printf '\n== %s (%d s in)\n' "$*" "$SECONDS"
}

fail() {
  echo "$*" >&2
  exit 1
}

# Installs the Debian packages that are missing.
debian_install() {
  local missing=() package as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  step "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs the npm packages of each folder.
npm_install() {
  local folder
  for folder in "$@"; do
    [[ $folder/node_modules/.package-lock.json -nt $folder/package-lock.json ]] ||
      npm ci --prefix "$folder" --no-audit --no-fund --loglevel error
  done
}

# Installs into target/python, given the arguments of `pip install`.
python_install() {
  python3 -m venv target/python
  target/python/bin/pip install --quiet --disable-pip-version-check "$@"
}
