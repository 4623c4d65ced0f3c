package lite;

import com.google.protobuf.Any;
import com.google.rpc.ErrorInfo;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;

/** The statuses with which the server ends calls. */
final class Errors {
    private Errors() {}

    static StatusRuntimeException of(Status.Code code, String text) {
        return code.toStatus().withDescription(text).asRuntimeException();
    }

    static StatusRuntimeException invalid(String text) {
        return of(Status.Code.INVALID_ARGUMENT, text);
    }

    /** For a request that is wrong in itself. */
    static void require(boolean condition, String text) {
        if (!condition) {
            throw invalid(text);
        }
    }

    /** For a request that is wrong at this point of the conversation. */
    static void requireState(boolean condition, String text) {
        if (!condition) {
            throw of(Status.Code.FAILED_PRECONDITION, text);
        }
    }

    static StatusRuntimeException reset() {
        return signal("RESET", "the subscription was moved by a seek");
    }

    static StatusRuntimeException duplicateSubscriber() {
        return signal("DUPLICATE_SUBSCRIBER_CONNECTIONS", "another stream took the partition");
    }

    /** Google's client heeds a reason only in this domain, and RESET only with a code that it retries. */
    private static StatusRuntimeException signal(String reason, String text) {
        var info = ErrorInfo.newBuilder().setReason(reason).setDomain("pubsublite.googleapis.com");
        return StatusProto.toStatusRuntimeException(com.google.rpc.Status.newBuilder()
                .setCode(Status.Code.ABORTED.value())
                .setMessage(text)
                .addDetails(Any.pack(info.build()))
                .build());
    }
}
