package sluice.client;

import io.grpc.Status.Code;

/** Some examples were rejected, and all others learned; or a lone document was refused. */
public final class RejectedException extends SluiceException {
  private static final long serialVersionUID = 1;

  RejectedException(String message, LearnSummary summary) {
    super(message, Code.INVALID_ARGUMENT, "", summary, null);
  }
}
