# shellcheck shell=bash
# The engines and validators that the container, kubernetes and sandbox-runtime targets are tested with.
apt_install podman runc netavark aardvark-dns catatonit iptables iproute2 debootstrap bubblewrap socat ripgrep curl git
conda_install node nodejs=22
conda_install compose docker-compose kustomize
npm_install isolation @anthropic-ai/sandbox-runtime@0.0.84 @devcontainers/cli@0.92.0

# The base image is made here, so that no test pulls one. Like the default base, it is Debian with Node.
if [ ! -f "$TOOLS/base-image.tar" ]; then
  rootfs=$(mktemp -d)
  as_root unshare --mount debootstrap --variant=minbase --include=ca-certificates bookworm "$rootfs" >/dev/null
  as_root cp -a "$TOOLS/node" "$rootfs/opt/node"
  as_root ln -s /opt/node/bin/node /opt/node/bin/npm "$rootfs/usr/local/bin/"
  # A build reaches the npm registry as this machine does, so it trusts the same authorities.
  as_root cp /etc/ssl/certs/ca-certificates.crt "$rootfs/opt/node/authorities.crt"
  echo cafile=/opt/node/authorities.crt | as_root tee "$rootfs/root/.npmrc" >/dev/null
  as_root chmod 0755 "$rootfs"
  as_root tar -C "$rootfs" --exclude='*.deb' --exclude=./opt/node/include -c . >"$TOOLS/base-image.part"
  as_root rm -rf --one-file-system "$rootfs"
  mv "$TOOLS/base-image.part" "$TOOLS/base-image.tar"
fi
export CCFLEET_E2E_TOOLS=$TOOLS
