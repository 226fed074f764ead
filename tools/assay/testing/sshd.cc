#include "tools/assay/testing/sshd.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

namespace assay::test {
namespace {

// The kernel picks it, and does not hand it out again soon.
int FreePort() {
  const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* any = reinterpret_cast<sockaddr*>(&address);
  if (bind(probe.get(), any, size) != 0 || getsockname(probe.get(), any, &size) != 0) {
    ThrowErrno("find", "a free port");
  }
  return ntohs(address.sin_port);
}

// The accounts' start-up files chatter, and ssh's config asks for a terminal, as those of many users do.
constexpr const char* kStartSshd = R"sh(
cd $OUTSIDE; chmod 711 .. .; mkdir -m 777 told programs
ssh-keygen -q -t ed25519 -N '' -f host_key; ssh-keygen -q -t ed25519 -N '' -f user_key
cp /etc/passwd passwd; id=61000
for account in alice bob full tight; do
  home=$OUTSIDE/homes/$account
  mkdir -p $home/bin $home/.cache/assay/remote
  echo "$account:*:$((++id)):$id::$home:/bin/bash" >>passwd
  echo "echo Welcome; export PATH=$home/bin:\$PATH ASSAY_LOCK_DIR=$home/locks TOLD=$OUTSIDE/told" >$home/.bashrc
  chown -R $id $home
done
cat >sshd_config <<END
ListenAddress 127.0.0.1:$PORT
HostKey $OUTSIDE/host_key
AuthorizedKeysFile $OUTSIDE/user_key.pub
PidFile $OUTSIDE/sshd.pid
StrictModes no
UsePAM no
END
cat >ssh_config <<END
Host closed
  Port 1
Host *
  HostName 127.0.0.1
  Port $PORT
  IdentityFile $OUTSIDE/user_key
  UserKnownHostsFile $OUTSIDE/known_hosts
  BatchMode yes
  RequestTTY force
END
echo "[127.0.0.1]:$PORT $(cat host_key.pub)" >known_hosts
unshare --mount bash -ec '
  mount --bind passwd /etc/passwd
  mount -t tmpfs -o mode=755 none /run; mkdir /run/sshd
  mount -t tmpfs -o size=1m,uid=61003 none homes/full/.cache/assay/remote
  mount -t tmpfs -o size=1m,uid=61004 none homes/tight/.cache/assay/remote
  ln -s $OUTSIDE/programs homes/tight/.cache/assay/remote/programs
  exec timeout 600 /usr/sbin/sshd -D -f $OUTSIDE/sshd_config -E $OUTSIDE/sshd.log' </dev/null >/dev/null 2>&1 &
await test -s sshd.pid
)sh";

}  // namespace

std::string Sshd::WhyUnavailable() {
  if (!Stat("/usr/sbin/sshd")) {
    return "sshd is not installed";
  }
  return geteuid() == 0 ? "" : "accounts for sshd need root";
}

Sshd::Sshd(Project& project) : project_(project) {
  project.env.erase("ASSAY_SSH");
  project.Must(fmt::format("PORT={}{}", FreePort(), kStartSshd));
  project.Script(project.outside() / "bin/ssh",
                 "echo $$ >$OUTSIDE/ssh.pid; exec /usr/bin/ssh -F $OUTSIDE/ssh_config \"$@\"");
}

Sshd::~Sshd() { project_.Run("kill $(cat $OUTSIDE/sshd.pid)"); }

}  // namespace assay::test
