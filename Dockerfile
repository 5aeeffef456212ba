# scripts/image.sh creates the build context: a statically linked binary and an empty directory.
FROM scratch
# The image has no shell to run mkdir, so the writable directories are copies of the empty one. 65532 is the non-root user.
COPY --chown=65532:65532 empty /results
COPY --chown=65532:65532 empty /tmp
COPY wavetank /usr/local/bin/wavetank
USER 65532:65532
WORKDIR /results
ENTRYPOINT ["/usr/local/bin/wavetank"]
