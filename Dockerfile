# For deploy/kubernetes. The kernels are compiled at the start, since they are for the node's CPU.
FROM python:3.15-slim AS build
COPY . /checkout
RUN sh /checkout/deploy/wheels.sh python3 /tmp/build \
    && python3 -m venv /opt/logtopics \
    && /opt/logtopics/bin/pip install --quiet --no-index /tmp/build/wheels/*.whl

FROM python:3.15-slim
COPY --from=build /opt/logtopics /opt/logtopics
ENV PATH=/opt/logtopics/bin:$PATH NUMBA_CACHE_DIR=/tmp/kernels
EXPOSE 9744
ENTRYPOINT ["logtopics"]
CMD ["--help"]
