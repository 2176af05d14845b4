# The chamber's image. The base is a Debian with node and npm in /usr/local.
FROM node:22-bookworm-slim

RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      ca-certificates curl g++ git iproute2 iptables libseccomp2 make netbase procps \
      python3 python3-dev python3-venv strace tzdata \
      bzip2 file gpg jq openssh-client python3-pip unzip wget xxd xz-utils zip \
 && rm -rf /var/lib/apt/lists/* /opt/yarn* /home/*

# Whatever lies in /root is closed to the artifact.
COPY requirements.txt /root/
RUN python3 -m venv /root/pip \
 && /root/pip/bin/pip install -q --no-cache-dir --require-hashes --only-binary :all: --target /root/lib -r /root/requirements.txt \
 && rm -rf /root/pip /root/lib/uv \
 && install -D /root/lib/bin/uv /opt/uv/uv && rm -rf /root/lib/bin \
 && mv /usr/local /opt/node && mkdir /usr/local \
 && chmod 700 /root

# An engine binds files of its own into /etc. A folder that is mounted by a longer path comes after them, and hides them.
COPY lib/fumehood/supervisor/boxed/launcher.c /root/
RUN mkdir /root/sbin /root/run /run/user \
 && cc -O2 -Wall -s -static /root/launcher.c -o /root/sbin/init \
 && cp /usr/bin/strace /root/sbin/session \
 && cp -a /etc /root/etc && cp --remove-destination /etc/os-release /root/etc \
 && mkdir -p /var/lib/system && ln -s ../../.. /var/lib/system/root

COPY lib /root/lib
RUN python3 -m compileall -q /root/lib/fumehood
ENTRYPOINT []
