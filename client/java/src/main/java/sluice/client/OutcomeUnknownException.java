package sluice.client;

/** A change was sent, and nobody can tell whether it was applied. */
public final class OutcomeUnknownException extends SluiceException {
  private static final long serialVersionUID = 1;

  OutcomeUnknownException(String message, SluiceException failure, LearnSummary summary) {
    super(message, failure.code(), failure.reason(), summary, failure.getCause());
  }
}
