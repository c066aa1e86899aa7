#!/busybox sh
# shellcheck shell=dash
# A guest's first and only process. It borrows the host's programs, and then runs the jobs that the host names on
# the second serial port.
set -e
/busybox mkdir -p /proc /sys /dev /tmp /usr /etc /project /jobs
/busybox mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
for module in /modules/*.ko; do
  # Some are for processors that this is not.
  insmod "$module" || true
done
mount -t configfs configfs /sys/kernel/config

for share in usr etc project; do
  mount -t 9p -o trans=virtio,msize=512000,ro,cache=loose "$share" "/$share"
done
mount -t 9p -o trans=virtio jobs /jobs
for folder in bin sbin lib lib64; do ln -s "usr/$folder" "/$folder"; done
export PATH=/project/build/release:/usr/sbin:/usr/bin HOME=/tmp
cd /project

stty -F /dev/ttyS1 raw -echo
exec </dev/ttyS1
: >/jobs/ready
while read -r job; do
  (
    status=0
    /usr/bin/bash -e "/jobs/$job.sh" </dev/null >"/jobs/$job.out" 2>"/jobs/$job.err" || status=$?
    echo "$status" >"/jobs/$job.part"
    mv "/jobs/$job.part" "/jobs/$job.status"
  ) &
done
