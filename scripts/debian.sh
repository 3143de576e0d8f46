# shellcheck shell=bash
# Fetching other releases of Debian. For sourcing.
# shellcheck source=scripts/packages.sh
source "${BASH_SOURCE[0]%/*}/packages.sh"

declare -A codenames=([12]=bookworm [13]=trixie)

# mirror_of LABEL: the one that apt uses here, if any.
mirror_of() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

# bootstrap RELEASE FOLDER MIRROR MMDEBSTRAP-OPTION...: an empty MIRROR means the one that apt uses
# here, or mmdebstrap's own choice if this is not Debian. Newer LLVMs come as security updates.
bootstrap() {
    local codename=${codenames[$1]} mirror=${3:-$(mirror_of Debian)} security=''
    [[ -z $mirror ]] || security=$(mirror_of Debian-Security)
    mmdebstrap --quiet "${@:4}" "$codename" "$2" ${mirror:+"$mirror"} \
        ${security:+"deb $security $codename-security main"}
}
