# shellcheck shell=sh
# find_java sets $java and $version to the first Java 17 or later, and fails if there is none. It
# reads the version from a release file, since starting a Java to ask would slow every command.

find_java() {
  try_java "${JAVA_HOME:+$JAVA_HOME/bin/java}" && return

  # The one that `rollcall install` ran on.
  remembered=${HOME-}/.local/state/rollcall/java
  if [ -r "$remembered" ] && read -r remembered <"$remembered"; then
    try_java "$remembered/bin/java" && return
  fi

  rest=${PATH-}:
  while [ -n "$rest" ]; do
    case $rest in /*) try_java "${rest%%:*}/java" && return ;; esac
    rest=${rest#*:}
  done

  # Homebrew does not link its Javas, and the others are linked one at a time.
  for place in /opt/homebrew/opt/openjdk* /usr/local/opt/openjdk* \
    /Library/Java/JavaVirtualMachines/*/Contents/Home /usr/lib/jvm/* \
    "${HOME-}"/.sdkman/candidates/java/*; do
    try_java "$place/bin/java" && return
  done
  return 1
}

try_java() {
  java=$1
  [ -f "$java" ] && [ -x "$java" ] || return 1
  if [ -L "$java" ]; then
    target=$(command -p readlink -f -- "$java" 2>/dev/null) || target=
    if [ -r "${target%/bin/java}/release" ]; then java=$target; fi
  fi
  version=
  if [ -r "${java%/bin/java}/release" ]; then
    while [ -z "$version" ] && read -r line; do
      case $line in JAVA_VERSION=*) version=$line ;; esac
    done <"${java%/bin/java}/release"
  else
    # A version manager's shim, or Apple's stub, which is there even when no Java is.
    version=$("$java" -version 2>&1 </dev/null) || return 1
    version=${version#* version }
  fi
  version=${version#*\"}
  version=${version%%[!0-9]*}
  [ "${version:-0}" -ge 17 ]
}
