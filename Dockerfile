# One image for the server, the runner and Dask. On Linux, torch brings its own CUDA libraries.
FROM python:3.15-slim

COPY pyproject.toml constraints.txt README.md LICENSE NOTICE /source/
COPY pipeline /source/pipeline
COPY flows /source/flows
RUN pip install --no-cache-dir -c /source/constraints.txt '/source[dask]' && rm -r /source

# The owner of the folder that is mounted at /work.
ARG UID=1000
RUN useradd --create-home --uid "$UID" relgrid && install -d -o relgrid /kg_cache /work
USER relgrid
WORKDIR /work
ENV RELGRID_CACHE=/kg_cache HF_HOME=/kg_cache/models XDG_STATE_HOME=/kg_cache/state DO_NOT_TRACK=1
CMD ["relgrid", "up"]
