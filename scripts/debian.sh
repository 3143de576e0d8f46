# shellcheck shell=bash
# Fetching other releases of Debian. For sourcing.
# shellcheck source=scripts/packages.sh
source "${BASH_SOURCE[0]%/*}/packages.sh"

declare -A codenames=([12]=bookworm [13]=trixie)

# bootstrap RELEASE FOLDER MIRROR MMDEBSTRAP-OPTION...: an empty MIRROR means the one that apt uses
# here, or mmdebstrap's own choice if this is not Debian.
bootstrap() {
    local mirrors=$3
    # shellcheck disable=SC2016
    [[ -n $mirrors ]] || mirrors=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian')
    mmdebstrap --quiet "${@:4}" "${codenames[$1]}" "$2" ${mirrors:+"${mirrors%%$'\n'*}"}
}
