# What `run` and `python` share: a Wine of this checkout's own, which leaves the user's alone.
rig=$(realpath -m "$(dirname "${BASH_SOURCE[0]}")/../../.rigs/windows")

export WINEPREFIX="$rig/wine" WINEDEBUG=-all
# No downloads, menu entries or debugger. The mount manager would make each `stat` three times as slow.
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe,mountmgr.sys='
export WINEPATH="Z:$rig/programs;Z:$rig/programs/Library/bin"
# Wine reads the names of files in the locale's encoding.
export LC_ALL=C.UTF-8
unset DISPLAY WAYLAND_DISPLAY TMPDIR PYTHONDONTWRITEBYTECODE

# The first program starts Wine's services, which would hold its output open. They end when idle for 10 s.
start_wine() {
    mkdir -p "$WINEPREFIX"
    {
        wineserver -p10 || true # It may be running already.
        wine reg add 'HKCU\Software\Wine' /v Version /d win10 /f
    } </dev/null &>"$rig/wine.log" || {
        echo "Wine does not start: $(cat "$rig/wine.log")" >&2
        return 2
    }
    # A second way to the files of C:, as `subst` or a mapped drive gives.
    [ -L "$WINEPREFIX/dosdevices/w:" ] || ln -s .. "$WINEPREFIX/dosdevices/w:"
}
